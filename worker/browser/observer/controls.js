// Which elements are controls, and the state that each shows.
import { FLAG, ROLE, matches, tidy } from './model.js';

/** @import {Item, Scope} from './model.js' */

/** @type {Record<string, number | undefined>} */
const INPUT_ROLES = {
  checkbox: ROLE.CHECKBOX,
  radio: ROLE.RADIO,
  range: ROLE.SLIDER,
  file: ROLE.FILE,
  button: ROLE.BUTTON,
  submit: ROLE.BUTTON,
  reset: ROLE.BUTTON,
  image: ROLE.BUTTON,
};
/** @type {Record<string, number | undefined>} */
const ARIA_ROLES = {
  link: ROLE.LINK,
  button: ROLE.BUTTON,
  tab: ROLE.BUTTON,
  menuitem: ROLE.BUTTON,
  option: ROLE.BUTTON,
  treeitem: ROLE.BUTTON,
  combobox: ROLE.BUTTON,
  checkbox: ROLE.CHECKBOX,
  switch: ROLE.CHECKBOX,
  menuitemcheckbox: ROLE.CHECKBOX,
  radio: ROLE.RADIO,
  menuitemradio: ROLE.RADIO,
  slider: ROLE.SLIDER,
};
const MARKED_CURRENT = /(^|[\s_-])(active|selected|current)(\s|$)/;
const MAX_VALUE = 500;

/** @type {(element: Element) => boolean} */
export const isFormControl = (element) =>
  element instanceof HTMLInputElement ||
  element instanceof HTMLSelectElement ||
  element instanceof HTMLTextAreaElement;

/**
 * The role that an element declares, or undefined.
 * @param {Element} element
 */
export function declaredRole(element) {
  switch (element.localName) {
    case 'input':
      return INPUT_ROLES[/** @type {HTMLInputElement} */ (element).type] ?? ROLE.FIELD;
    case 'textarea':
      return ROLE.FIELD;
    case 'select':
      return ROLE.SELECT;
    case 'button':
    case 'summary':
      return ARIA_ROLES[element.role ?? ''] ?? ROLE.BUTTON;
    case 'a':
      if (element.hasAttribute('href')) return ARIA_ROLES[element.role ?? ''] ?? ROLE.LINK;
  }
  if (element.hasAttribute('contenteditable') && /** @type {HTMLElement} */ (element).isContentEditable) {
    return ROLE.FIELD;
  }
  return ARIA_ROLES[element.role ?? ''];
}

/** @param {Scope} scope */
export function looksDraggable({ element, cursor, parent }) {
  return (
    element.getAttribute('draggable') === 'true' ||
    ((cursor === 'grab' || cursor === 'move') && cursor !== parent?.cursor)
  );
}

/**
 * @param {any} element
 * @param {Element | null} focused
 */
function flagsOf(element, focused) {
  const isOn = (/** @type {string | null} */ state) => !!state && state !== 'false';
  const details = element.localName === 'summary' ? element.parentElement : null;
  let flags = 0;
  if (matches(element, ':disabled') || element.ariaDisabled === 'true') flags |= FLAG.DISABLED;
  if (
    element.checked ||
    [element.ariaChecked, element.ariaPressed, element.ariaSelected, element.ariaCurrent].some(isOn)
  ) {
    flags |= FLAG.CHECKED;
  }
  if (!isFormControl(element) && MARKED_CURRENT.test(element.getAttribute('class') ?? ''))
    flags |= FLAG.CHECKED;
  if (element === focused) flags |= FLAG.FOCUSED;
  if (element.required || element.ariaRequired === 'true') flags |= FLAG.REQUIRED;
  if (isOn(element.ariaInvalid) || (element.validity && matches(element, ':user-invalid')))
    flags |= FLAG.INVALID;
  if (details || element.ariaExpanded || isOn(element.ariaHasPopup) || element.popoverTargetElement) {
    flags |= FLAG.EXPANDABLE;
  }
  if (details?.open || element.ariaExpanded === 'true') flags |= FLAG.EXPANDED;
  if (element.form && (element.type === 'submit' || element.type === 'image')) flags |= FLAG.SUBMITS;
  return flags;
}

/**
 * @param {any} element
 * @param {number} role
 * @returns {string | undefined}
 */
function valueOf(element, role) {
  if (role === ROLE.SELECT)
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (role === ROLE.FILE) return [...element.files].map((file) => file.name).join(', ');
  if (role === ROLE.SLIDER) return element.ariaValueText ?? element.ariaValueNow ?? element.value;
  if (role !== ROLE.FIELD) return undefined;
  // A field that was once a password stays secret when the page offers to show it.
  if (element.type === 'password') secrets.add(element);
  if (secrets.has(element)) return element.value ? '\u2022'.repeat(6) : '';
  return (isFormControl(element) ? element.value : tidy(element.innerText)).slice(0, MAX_VALUE);
}

/** @type {WeakSet<Element>} */
const secrets = new WeakSet();

/** @param {HTMLSelectElement} select */
export function offeredOptions(select) {
  return [...select.options].filter((option) => !option.hidden && option.style.display !== 'none');
}

/**
 * Fills in the state of the control that an item stands for.
 * @param {Item} item
 * @param {Element | null} focused
 */
export function describeControl(item, focused) {
  const element = item.control;
  item.flags |= flagsOf(element, focused);
  item.value = valueOf(element, item.role);
  if (item.role === ROLE.FIELD) item.type = element instanceof HTMLInputElement ? element.type : 'textarea';
  if (item.role === ROLE.SELECT) item.options = offeredOptions(element).map((option) => tidy(option.label));
  if (element instanceof HTMLAnchorElement) item.href = element.href.slice(0, 2000);
  if (element.form) item.scope.form = element.form;
}
