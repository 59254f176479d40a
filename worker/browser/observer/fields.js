// The controls whose pickers belong to the browser: selects, dates, colours and sliders.
import { offeredOptions } from './controls.js';
import { seen } from './look.js';
import { focusedElement, matches, tidy } from './model.js';

const PICKED = /^(date|time|month|week|datetime-local|color|range)$/;

/** @type {{element: any, apply: () => void, arrived: () => boolean} | null} */
let choice = null;

/** @param {Element} element */
function announce(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * The option with that label; failing that, the only one that contains it.
 * @param {HTMLSelectElement} select
 * @param {string} label
 */
function findOption(select, label) {
  const options = offeredOptions(select);
  const wanted = tidy(label);
  /** @type {((text: string) => boolean)[]} */
  const tests = [(text) => text === wanted, (text) => text.toLowerCase() === wanted.toLowerCase()];
  const partial = options.filter((option) => tidy(option.label).toLowerCase().includes(wanted.toLowerCase()));
  const exact = tests.map((test) => options.find((option) => test(tidy(option.label)))).find(Boolean);
  return (
    exact ??
    partial.find((option) => tidy(option.label).toLowerCase().startsWith(wanted.toLowerCase())) ??
    (partial.length === 1 ? partial[0] : undefined)
  );
}

/**
 * Prepares a select so that one real arrow key picks the option, with the events of a person's choice.
 * @param {number} id
 * @param {string} label
 */
export function prepareOption(id, label) {
  const select = /** @type {HTMLSelectElement} */ (seen.items.get(id)?.control);
  const option = findOption(select, label);
  choice = null;
  if (!option || matches(option, ':disabled')) return { missing: true };
  select.focus({ preventScroll: true });
  const result = { label: tidy(option.label), distance: Math.abs(option.index - select.selectedIndex) };
  if (option.selected) return result;
  let changed = false;
  select.addEventListener('input', () => (changed = true), { once: true });
  choice = { element: select, apply: () => (option.selected = true), arrived: () => changed };
  if (select.multiple || select.size > 1 || select.length < 2 || focusedElement() !== select) return result;
  select.selectedIndex = option.index ? option.index - 1 : 1;
  return { ...result, key: option.index ? 'ArrowDown' : 'ArrowUp' };
}

/**
 * A date or time as people write it, in the form that the field stores.
 * @param {string} type
 * @param {string} text
 */
function storedForm(type, text) {
  const clock = /^(\d\d?)(?:[:.](\d\d))?\s*(?:([ap])\.?m\.?)?$/i.exec(text);
  if (type === 'time' && clock) {
    const hour = clock[3] ? (Number(clock[1]) % 12) + (/p/i.test(clock[3]) ? 12 : 0) : Number(clock[1]);
    return `${String(hour).padStart(2, '0')}:${clock[2] ?? '00'}`;
  }
  const length = { date: 10, month: 7, 'datetime-local': 16 }[type];
  const dayFirst = navigator.language !== 'en-US' || text.includes('.');
  const date = new Date(`${dayFirst ? text.replace(/^(\d\d?)[./](\d\d?)[./]/, '$2/$1/') : text} UTC`);
  return length && !/^\d{4}-/.test(text) && !isNaN(date.getTime())
    ? date.toISOString().slice(0, length)
    : text;
}

/**
 * Prepares a picker's field for a value. `keys` are the digits that a person would type for it.
 * @param {number} id
 * @param {string} text
 */
export function prepareValue(id, text) {
  const input = /** @type {HTMLInputElement} */ (seen.items.get(id)?.control);
  choice = null;
  if (!PICKED.test(input.type) || input.readOnly) return { missing: true };
  const probe = Object.assign(document.createElement('input'), { type: input.type });
  if (input.type === 'range') Object.assign(probe, { min: input.min, max: input.max, step: input.step });
  probe.value = storedForm(input.type, text.trim());
  const { value } = probe;
  if ((text && !value) || (input.type === 'range' && isNaN(Number(text)))) return { missing: true };
  input.blur();
  input.focus({ preventScroll: true });
  if (input.value === value) return {};
  let typed = false;
  input.addEventListener('input', () => (typed = true), { once: true });
  choice = {
    element: input,
    apply: () => (input.value = value),
    arrived: () => typed && input.value === value,
  };
  const parts = value.split(/[-:]/);
  if (input.type === 'date' && value) return { keys: parts[1] + parts[2] + parts[0] };
  if (input.type === 'time' && value) {
    const hour = Number(parts[0]);
    return { keys: String(hour % 12 || 12).padStart(2, '0') + parts[1] + (hour < 12 ? 'A' : 'P') };
  }
  if (input.type !== 'range') return {};
  input.value = value;
  input.stepDown();
  if (input.value !== value) return { key: 'ArrowUp' };
  input.stepUp();
  return { key: 'ArrowDown' };
}

/** Where the keys did not make the prepared choice, makes it as the picker would. */
export function completeChoice() {
  if (choice && !choice.arrived()) {
    choice.apply();
    announce(choice.element);
  }
  choice = null;
  return {};
}

/** Whether typing would go anywhere in this document, and what it would replace. */
export function typingTarget() {
  const element = /** @type {any} */ (focusedElement());
  const isField = !!element && matches(element, 'input, textarea') && matches(element, ':read-write');
  const filled = isField ? element.value !== '' || element.validity.badInput : !!element?.textContent;
  return { editable: isField || !!element?.isContentEditable, filled };
}
