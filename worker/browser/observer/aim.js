// Where to point, and how far the keyboard is from a control.
import { hitAt, reaches, samplePoints } from './cover.js';
import { frameOrigin, seen } from './look.js';
import {
  ROLE,
  boxOf,
  closest,
  focusedElement,
  holds,
  idOf,
  intersect,
  isControl,
  isNoticeable,
  tidy,
  viewport,
} from './model.js';

/** @import {Item, Rect} from './model.js' */

const COMPOSITE =
  '[role=listbox], [role=menu], [role=menubar], [role=tablist], [role=radiogroup], [role=tree], [role=toolbar]';

/** @param {Item} item */
function labelBoxes(item) {
  const labels = item.role === ROLE.CHECKBOX || item.role === ROLE.RADIO ? (item.control.labels ?? []) : [];
  return [...labels].map((label) => intersect(boxOf(label), viewport())).filter(isNoticeable);
}

/**
 * The boxes to try: each line of wrapped words, and for a card its words before its middle.
 * @param {Item} item
 * @returns {Rect[]}
 */
function targetsOf(item) {
  const range = new Range();
  range.selectNodeContents(item.node);
  const lines =
    item.node instanceof Element
      ? [...item.node.getClientRects(), boxOf(range)]
      : [...range.getClientRects()];
  const clip = intersect(item.box, viewport());
  return [
    ...lines
      .map((line) => intersect(line, clip))
      .filter(isNoticeable)
      .slice(0, 4),
    clip,
    ...labelBoxes(item),
  ];
}

/**
 * The words that a person sees on what took the click.
 * @param {Element | null} hit
 */
function obstacleName(hit) {
  const item = [...seen.items.values()].find((other) => hit && other.text && holds(hit, other.node));
  return tidy(item?.text).slice(0, 80);
}

/**
 * A point on the item that a click would reach, or else its middle and what is there.
 * @param {number} id
 */
export function aim(id) {
  const item = seen.items.get(id);
  if (!item?.node.isConnected) return { gone: true };
  const inner = [...seen.items.values()].filter(
    (other) => other !== item && isControl(other) && item.node.contains(other.node),
  );
  const points = targetsOf(item).flatMap(samplePoints);
  let reached;
  for (const point of points) {
    const hit = hitAt(point);
    if (!reaches(item, hit) && (item.control || !holds(hit, item.node))) continue;
    if (!inner.some((other) => holds(other.node, hit))) return point;
    reached ??= point;
  }
  if (reached) return reached;
  // A link stretched over its card takes the clicks on the card's words.
  const hit = hitAt(points[0]);
  return !item.control && item.group && holds(item.group, hit)
    ? points[0]
    : { ...points[0], blocked: obstacleName(hit) };
}

/**
 * Carries a point out of one of this document's frames.
 * @param {number} id
 * @param {number} x
 * @param {number} y
 */
export function leaveFrame(id, x, y) {
  const frame = seen.items.get(id)?.scope.element;
  if (!frame?.isConnected) return { gone: true };
  const origin = frameOrigin(frame);
  const point = { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale };
  const hit = hitAt(point);
  return hit === frame ? point : { ...point, blocked: obstacleName(hit) };
}

/**
 * Whether arrow keys, and not Tab, lead from one element to the other.
 * @param {any} from
 * @param {any} to
 */
function sharesWidget(from, to) {
  if (to.type === 'radio') return from.type === 'radio' && from.name === to.name && from.form === to.form;
  const widget = closest(to, COMPOSITE);
  const owned = `${from.getAttribute('aria-controls')} ${from.getAttribute('aria-owns')}`.split(' ');
  return (
    !!widget &&
    to.tabIndex < 0 &&
    (widget.contains(from) || owned.includes(widget.id) || from.ariaExpanded === 'true')
  );
}

/**
 * The key that takes the focus towards an item, and where the focus is now. No key means that it is there.
 * @param {number} id
 */
export function nextKey(id) {
  const item = seen.items.get(id);
  const target = item?.control;
  if (!item || !target?.isConnected) return { gone: true };
  const holder = /** @type {any} */ (focusedElement() ?? document.body);
  const focused = holder.ariaActiveDescendantElement ?? holder;
  if (focused === target || (item.role === ROLE.BUTTON && holds(target, focused))) return {};
  const at = idOf(focused);
  const behind =
    focused !== document.body &&
    !!(focused.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING) &&
    focused.getRootNode() === target.getRootNode();
  if (sharesWidget(holder, target)) {
    const across = closest(target, '[role=tablist], [role=menubar], [role=toolbar]');
    return { at, key: across ? (behind ? 'ArrowLeft' : 'ArrowRight') : behind ? 'ArrowUp' : 'ArrowDown' };
  }
  const focusable =
    target.tabIndex >= 0 ||
    target.isContentEditable ||
    closest(target, COMPOSITE) ||
    target.querySelector('[tabindex], a, button');
  return focusable ? { at, key: behind ? 'Shift+Tab' : 'Tab' } : { gone: true };
}
