// What a control is called: its visible words, or else the name that the page gives it.
import { isFormControl } from './controls.js';
import { ROLE, closest, heightOf, isControl, matches, parentOf, tidy, told } from './model.js';

/** @import {Item} from './model.js' */

const SHORT_LABEL = 60;
/** @type {(text: string) => boolean} */
const hasWords = (text) => /[\p{L}\p{N}]/u.test(text) && text !== 'x' && text !== 'X';

const allLabels = document.getElementsByTagName('label');

/**
 * Asking a control searches the whole document.
 * @param {any} control
 * @returns {HTMLLabelElement | undefined}
 */
function labelOf(control) {
  return told.hasShadows || allLabels.length ? control.labels?.[0] : undefined;
}

/** @param {Element} element */
function referencedName(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  return ids.map((id) => root.getElementById(id)?.textContent ?? '').join(' ');
}

/**
 * The name of something that shows no words of its own.
 * @param {Element} element
 */
export function givenName(element) {
  const names = ['aria-label', 'placeholder', 'aria-placeholder', 'data-placeholder', 'title', 'alt'];
  return tidy(referencedName(element)) || tidy(names.map((name) => element.getAttribute(name)).find(Boolean));
}

/**
 * The name of an icon: its own, its picture's or its component's.
 * @param {Element} element
 */
function iconName(element) {
  const inner = element.querySelector('[aria-label], [title], [alt]:not([alt=""]), title');
  const host = parentOf(element)?.shadowRoot === element.parentNode ? parentOf(element) : null;
  return (
    givenName(element) ||
    (inner && (givenName(inner) || tidy(inner.textContent))) ||
    (host && givenName(host)) ||
    (element.childElementCount && !matches(element, 'a, button') ? '' : hiddenWords(element))
  );
}

/**
 * Text kept for screen readers stands in for an icon, as aria-label does.
 * @param {Element} element
 */
function hiddenWords(element) {
  const words = tidy(/** @type {HTMLElement} */ (element).innerText);
  const showsIcon = element.querySelector('svg, img, i');
  return showsIcon && words.length <= SHORT_LABEL / 2 ? words : '';
}

/** @param {Element} element */
function generatedText(element) {
  const parts = ['::before', '::after'].map(
    (pseudo) => /^"(.*?)"/.exec(getComputedStyle(element, pseudo).content)?.[1],
  );
  return tidy(parts.join(''));
}

/**
 * Names a link or button by the items inside it, and returns those that stay items of their own: the
 * controls, and the details of a whole card that is one link.
 * @param {Item} item
 * @param {Item[]} inside
 */
export function nameByContent(item, inside) {
  const element = /** @type {Element} */ (item.node);
  const texts = inside.filter((part) => part.role <= ROLE.HEADING);
  const words = texts.map((part) => tidy(part.text)).join(' ');
  const heading = texts.find((part) => part.role === ROLE.HEADING);
  if (texts.length > 1 && (heading || words.length > SHORT_LABEL)) {
    const title = heading ?? texts.find((part) => /\p{L}{3}.*\s/u.test(part.text.trim())) ?? texts[0];
    item.text = title.text;
    return inside.filter((part) => part !== title);
  }
  if (element instanceof HTMLInputElement) {
    item.text = element.value || givenName(element) || (element.type === 'button' ? '' : element.type);
  } else if (hasWords(words)) {
    item.text = words;
    item.written = texts.length === 1;
  } else {
    const symbol = words || generatedText(element);
    const name = iconName(element);
    item.text = name.includes(symbol) ? name : `${symbol} ${name}`;
  }
  return inside.filter((part) => part.role > ROLE.IMAGE);
}

/**
 * A custom select shows its choice, and has its name elsewhere.
 * @param {Item} item
 */
export function nameCustomSelect(item) {
  const name = tidy(labelOf(item.control)?.innerText) || givenName(item.control);
  const choice = tidy(item.text);
  item.written = false;
  if (!choice.includes(name)) item.text = name.includes(choice) ? name : `${name} ${choice}`;
}

/**
 * The aria-label of an element or of its picture, if the same words are written beside it and not in it.
 * @param {Element} element
 */
export function captionedName(element) {
  const name = tidy(
    element.ariaLabel ?? element.querySelector('[aria-label]:not(a, button, input)')?.ariaLabel,
  );
  if (!name || element.textContent?.includes(name)) return '';
  return tidy(closest(element, 'li, article, figure')?.textContent).includes(name) ? name : '';
}

/**
 * The name that a control has besides the one that shows.
 * @param {Item} item
 */
export function aliasOf({ control, text }) {
  const names = [
    control.ariaLabel,
    isFormControl(control) ? labelOf(control)?.textContent : '',
    control.getAttribute('placeholder'),
  ];
  return names.map(tidy).find((name) => name && name !== text && name.length <= 2 * SHORT_LABEL);
}

/**
 * The placeholder that an empty field shows besides its label.
 * @param {Item} item
 */
export function hintOf({ control, text, value }) {
  const hint = value ? '' : tidy(control.getAttribute('placeholder'));
  return hint && hint !== text && matches(control, ':placeholder-shown')
    ? hint.slice(0, 2 * SHORT_LABEL)
    : null;
}

/**
 * Words that stand right before a field, or right after a tick box, are read as its label.
 * @param {Item} item
 * @param {Item | undefined} neighbour
 */
function captionOf(item, neighbour) {
  if (
    !neighbour ||
    (neighbour.role > ROLE.HEADING && !neighbour.weak) ||
    neighbour.text.length > 2 * SHORT_LABEL
  )
    return '';
  if (neighbour.scope.label?.control) return '';
  const gap = Math.max(item.box.top - neighbour.box.bottom, neighbour.box.top - item.box.bottom);
  const sameLine =
    gap < 0 && Math.max(item.box.left - neighbour.box.right, neighbour.box.left - item.box.right) < 200;
  return sameLine || (neighbour.role === ROLE.TEXT && gap < heightOf(neighbour.box)) ? neighbour.text : '';
}

/**
 * Names form controls by their labels, whose words then need no item of their own.
 * @param {Item[]} items
 */
export function nameFields(items) {
  /** @type {Map<Element, Item[]>} */
  const captions = new Map();
  for (const item of items) {
    const control = item.role <= ROLE.HEADING && item.scope.label?.control;
    if (control) captions.set(control, [...(captions.get(control) ?? []), item]);
  }
  const used = new Set();
  items.forEach((item, index) => {
    if (!isControl(item) || item.role <= ROLE.BUTTON || item.text) return;
    const parts = captions.get(item.control) ?? [];
    const ticks = item.role === ROLE.CHECKBOX || item.role === ROLE.RADIO;
    const label = isFormControl(item.control) ? labelOf(item.control) : null;
    for (const part of parts) used.add(part);
    item.text =
      parts.map((part) => part.text).join(' ') ||
      tidy(item.control.getAttribute('placeholder')) ||
      (ticks && captionOf(item, items[index + 1])) ||
      tidy(label?.contains(item.control) ? '' : label?.innerText) ||
      givenName(item.control) ||
      captionOf(item, items[index - 1]);
  });
  return items.filter((item) => !used.has(item));
}
