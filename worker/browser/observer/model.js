// What the observer's files share. The numbers are those of screen.h.

export const ROLE = {
  TEXT: 0,
  HEADING: 1,
  IMAGE: 2,
  LINK: 3,
  BUTTON: 4,
  FIELD: 5,
  SELECT: 6,
  CHECKBOX: 7,
  RADIO: 8,
  SLIDER: 9,
  FILE: 10,
  SCROLLER: 11,
  FRAME: 12,
};
export const FLAG = {
  DISABLED: 1,
  CHECKED: 2,
  FOCUSED: 4,
  COVERED: 8,
  REQUIRED: 16,
  INVALID: 32,
  EXPANDABLE: 64,
  EXPANDED: 128,
  PINNED: 256,
  SUBMITS: 512,
  DRAGGABLE: 1024,
  MORE_ABOVE: 2048,
  MORE_BELOW: 4096,
  CUT: 8192,
};
export const REGION = { MAIN: 0, HEADER: 1, NAV: 2, ASIDE: 3, FOOTER: 4, OVERLAY: 5, ALERT: 6 };

/** @typedef {{left: number, top: number, right: number, bottom: number}} Rect */

/**
 * An element on the way down the tree, with what it hands to its content.
 * @typedef {object} Scope
 * @property {Element} element
 * @property {Scope | null} parent
 * @property {CSSStyleDeclaration} style
 * @property {string} tag
 * @property {string} role
 * @property {Rect | null} measured its box, once `outline` has been asked for it
 * @property {boolean} snug it is small and wholly in view, so its content is visited without being measured
 * @property {boolean} confines it keeps its content in
 * @property {Rect} clip where its content can show
 * @property {string} display
 * @property {string} position
 * @property {string} cursor
 * @property {number} opacity
 * @property {number} region
 * @property {boolean} pinned
 * @property {boolean} heading
 * @property {Element | null} form
 * @property {HTMLLabelElement | null} label
 * @property {Scope | null} layer the fixed element that holds it
 * @property {boolean} [covers] whether anything lies under this layer
 * @property {boolean} [delegates] whether its children are the controls that it seems to be
 * @property {string} [backdrop]
 * @property {boolean} [inks]
 * @property {boolean} restyled nothing in it can be taken from the last look
 * @property {boolean} restless it holds something that every look has to read
 * @property {{items: Item[], scopes: Scope[]} | null} kept what the next look may take
 */

/**
 * @typedef {object} Item
 * @property {number} role
 * @property {Node} node
 * @property {Scope} scope
 * @property {Rect} box the part that is in view
 * @property {string} text
 * @property {number} flags
 * @property {Element | null} group
 * @property {boolean} [settled] its group is a card in its own right, which no outer one absorbs
 * @property {boolean} [written] its text is one run of words that show
 * @property {boolean} [weak] only a handler says that it is a control
 * @property {any} [control] the form control that it stands for
 * @property {string} [value]
 * @property {string} [type]
 * @property {string[]} [options]
 * @property {string} [href]
 */

/** What the page's own world has told: its shadow roots by host, and the elements that have handlers. */
export const told = {
  /** The name of the events between the worlds, which the page cannot know. */
  channel: '',
  /** @type {WeakMap<Element, ShadowRoot>} */
  roots: new WeakMap(),
  /** @type {WeakSet<EventTarget>} */
  handlers: new WeakSet(),
  hasShadows: false,
  /** Whether a script may have changed a style rule in place. */
  editsRules: false,
};

/** @type {WeakMap<Node, number>} */
const nodeIds = new WeakMap();
let lastNodeId = 0;

/** @param {Node | null} node */
export function idOf(node) {
  if (!node) return 0;
  if (!nodeIds.has(node)) nodeIds.set(node, ++lastNodeId);
  return /** @type {number} */ (nodeIds.get(node));
}

/** @param {Element} element */
export function shadowOf(element) {
  const root = element.shadowRoot ?? told.roots.get(element);
  // Nothing tells of an open root that the HTML declares.
  told.hasShadows ||= !!root;
  return root;
}

/**
 * The children as they are laid out, through shadow roots and slots.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (slotted.length) return slotted;
  const children = [];
  // A form's properties are shadowed by the names of its fields; `firstChild` is no likely name.
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling)
    children.push(child);
  return children;
}

/** @param {Node} node */
export function parentOf(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * @param {Node | null} outer
 * @param {Node | null} inner
 */
export function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return !!inner;
}

// A form with a field named "matches" or "closest" has that field in place of the method.
/** @type {(element: Element, selector: string) => boolean} */
export const matches = (element, selector) => Element.prototype.matches.call(element, selector);

/** @type {(element: Element, selector: string) => Element | null} */
export const closest = (element, selector) => Element.prototype.closest.call(element, selector);

export function elementCount() {
  return document.getElementsByTagName('*').length;
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

/** @type {(a: Rect, b: Rect) => Rect} */
export const intersect = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(a: Rect, b: Rect) => Rect} */
export const unite = (a, b) => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

/** @type {(a: Rect, b: Rect) => boolean} */
export const overlaps = (a, b) =>
  a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;

/** @type {(inner: Rect, outer: Rect) => boolean} */
export const liesWithin = (inner, outer) =>
  inner.left >= outer.left &&
  inner.right <= outer.right &&
  inner.top >= outer.top &&
  inner.bottom <= outer.bottom;

/** @type {(a: Rect, b: Rect) => boolean} */
export const isSameBox = (a, b) =>
  a.left === b.left && a.top === b.top && a.right === b.right && a.bottom === b.bottom;

/** @type {(box: Rect) => number} */
export const widthOf = (box) => box.right - box.left;

/** @type {(box: Rect) => number} */
export const heightOf = (box) => box.bottom - box.top;

/** @type {(box: Rect) => number} */
export const areaOf = (box) => Math.max(widthOf(box), 0) * Math.max(heightOf(box), 0);

/** @type {(box: Rect) => boolean} */
export const isNoticeable = (box) => widthOf(box) > 2 && heightOf(box) > 2;

/** @type {(item: Item) => boolean} */
export const isControl = (item) => item.role >= ROLE.LINK && item.role <= ROLE.FILE;

const UNWRITTEN = /[\u00ad\u200b\ue000-\uf8ff]/g;
const UNTIDY = /[^ -~]| {2}/;

/** @type {(text: string | null | undefined) => string} */
export const tidy = (text) => {
  if (!text) return '';
  return (UNTIDY.test(text) ? text.replace(UNWRITTEN, '').replace(/\s+/g, ' ') : text).trim();
};

/**
 * Copies a rectangle, since each read of a DOMRect is a call into the browser.
 * @param {Element | Range} source
 * @returns {Rect}
 */
export function boxOf(source) {
  const { left, top, right, bottom } = source.getBoundingClientRect();
  return { left, top, right, bottom };
}

/**
 * An element's box. Measuring takes as long as reading twenty styles, and most elements never need it.
 * @param {Scope} scope
 */
export function outline(scope) {
  return (scope.measured ??= boxOf(scope.element));
}

/** @returns {Rect} */
export function viewport() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}
