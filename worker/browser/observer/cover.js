// What lies on top of what: hit tests through shadow roots, and the items that other boxes hide.
import { colourOf } from './ink.js';
import {
  FLAG,
  areaOf,
  closest,
  heightOf,
  holds,
  intersect,
  matches,
  outline,
  overlaps,
  shadowOf,
  told,
  viewport,
  widthOf,
} from './model.js';

/** @import {Item, Rect, Scope} from './model.js' */

const SAMPLES = [
  [0.5, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.1, 0.5],
  [0.9, 0.5],
];

/**
 * The places to try on a box, its middle first.
 * @param {Rect} box
 */
export function samplePoints(box) {
  return SAMPLES.map(([x, y]) => ({ x: box.left + widthOf(box) * x, y: box.top + heightOf(box) * y }));
}

/**
 * The elements under a point, the top one first.
 * @param {{x: number, y: number}} point
 * @param {Document | ShadowRoot} [root]
 * @returns {Element[]}
 */
function stackAt(point, root = document) {
  return root.elementsFromPoint(point.x, point.y).flatMap((element) => {
    if (element.getRootNode() !== root) return [];
    const shadow = shadowOf(element);
    return shadow ? [...stackAt(point, shadow), element] : [element];
  });
}

/**
 * The top one alone, which is quicker to find.
 * @param {{x: number, y: number}} point
 * @returns {Element | null}
 */
export function hitAt(point) {
  return told.hasShadows ? (stackAt(point)[0] ?? null) : document.elementFromPoint(point.x, point.y);
}

/**
 * Whether a click on `hit` reaches the item.
 * @param {Item} item
 * @param {Element | null} hit
 */
export function reaches(item, hit) {
  if (!hit) return false;
  const { element } = item.scope;
  if (
    holds(element, hit) ||
    (item.control && /** @type {any} */ (closest(hit, 'label'))?.control === item.control)
  )
    return true;
  // Slotted text is hit as its host, and text that ignores the pointer as whatever holds it.
  const passesThrough = item.scope.style.pointerEvents === 'none' && !item.control;
  if (holds(hit, element)) return passesThrough || !!shadowOf(hit);
  // A custom field draws its placeholder or tick over the real one.
  const isSkin =
    item.control?.labels && item.control.localName !== 'button' && element.parentElement?.contains(hit);
  return !!isSkin && areaOf(hit.getBoundingClientRect()) < 4 * areaOf(outline(item.scope));
}

/**
 * @param {Element} element
 * @param {Map<Element, Scope>} scopes
 */
function isOpaque(element, scopes) {
  const scope = scopes.get(element);
  if (!scope || scope.opacity < 0.95 || element === document.body) return false;
  const { backgroundColor, backgroundImage } = scope.style;
  if (/^(img|video)$/.test(element.localName) || backgroundImage.startsWith('url')) {
    return widthOf(outline(scope)) > 48 && heightOf(outline(scope)) > 48;
  }
  return colourOf(backgroundColor).alpha >= 0.95;
}

/**
 * @param {Item} item
 * @param {{x: number, y: number}} point
 * @param {Map<Element, Scope>} scopes
 * @param {boolean} whole whether what scrolling would uncover counts as seen
 * @returns {'clear' | 'covered' | 'hidden'}
 */
function sightAt(item, point, scopes, whole) {
  const stack = stackAt(point);
  const { element } = item.scope;
  /** @type {(other: Element) => boolean} */
  const paintsOver = (other) =>
    item.node !== element &&
    !holds(other, element) &&
    scopes.get(other)?.position === 'absolute' &&
    isOpaque(other, scopes);
  if (!stack.length || reaches(item, stack[0]))
    return stack.length && paintsOver(stack[0]) ? 'hidden' : 'clear';
  const depth = stack.includes(element)
    ? stack.indexOf(element)
    : stack.findIndex((other) => holds(element, other) || holds(other, element));
  const ignoresPointer = item.scope.style.pointerEvents === 'none' && !stack.includes(element);
  if (ignoresPointer && getComputedStyle(document.body).pointerEvents !== 'none') return 'clear';
  const above = depth < 0 ? stack : stack.slice(0, depth);
  for (const other of above) {
    const layer = scopes.get(other)?.layer;
    if (layer) layer.covers = true;
  }
  const hides = (/** @type {Element} */ other) => {
    const scope = scopes.get(other);
    const scrollsClear = whole && scope?.pinned && heightOf(outline(scope)) < 0.9 * innerHeight;
    return !scrollsClear && isOpaque(other, scopes);
  };
  return above.some(hides) ? 'hidden' : 'covered';
}

/**
 * @param {Scope} outer
 * @param {Scope | null} inner
 */
function encloses(outer, inner) {
  while (inner && inner !== outer) inner = inner.parent;
  return !!inner;
}

/**
 * Drops the items that an opaque box hides and flags those under a clear one. Hit tests are slow, so only
 * items that meet a positioned box get any.
 * @param {Item[]} items
 * @param {Map<Element, Scope>} scopes
 * @param {boolean} whole
 */
export function uncovered(items, scopes, whole) {
  const view = viewport();
  const floating = [...scopes.values()].filter(
    (scope) => scope.position !== 'static' && overlaps(outline(scope), view),
  );
  const sunk = new Set(floating.filter((scope) => scope.style.zIndex.startsWith('-')));
  const modal = floating.find((scope) => matches(scope.element, ':modal'));
  if (modal) modal.covers = true;
  return items.filter((item) => {
    const box = intersect(item.box, view);
    if (modal && !encloses(modal, item.scope)) item.flags |= FLAG.COVERED;
    /** @type {(scope: Scope) => boolean} */
    const meets = (scope) =>
      overlaps(outline(scope), box) &&
      (encloses(scope, item.scope) ? sunk.has(scope) : !(item.control && encloses(item.scope, scope)));
    if (!areaOf(box) || !floating.some(meets)) return true;
    let seen = false;
    for (const point of samplePoints(box)) {
      const sight = sightAt(item, point, scopes, whole);
      if (sight === 'clear') return true;
      seen ||= sight === 'covered';
      if (seen && !item.control) break;
    }
    item.flags |= FLAG.COVERED;
    return seen;
  });
}
