// Finds the parts of the page that can reach into view, so that a look costs what the screen holds.
import { boxOf, childrenOf, elementCount, heightOf, liesWithin, overlaps, parentOf, told } from './model.js';

/** @import {Rect, Scope} from './model.js' */

const LARGE_PAGE = 150;
const LONG_LIST = 64;
const FEW_CHILDREN = 12;

/** @typedef {{view: Rect, near: Rect, carriers: Set<Node> | null, floating: Rect[] | null}} Reach */

export function isLargePage() {
  return !told.hasShadows && elementCount() > LARGE_PAGE;
}

/**
 * @param {Rect} view
 * @param {Iterable<Element> | null} floating
 * @returns {Reach} `carriers` are the floating elements in view, with all their ancestors
 */
export function measureReach(view, floating) {
  const margin = heightOf(view) / 2;
  const near = { left: -Infinity, right: Infinity, top: view.top - margin, bottom: view.bottom + margin };
  if (!floating) return { view, near, carriers: null, floating: null };
  const carriers = new Set();
  const boxes = [];
  for (const element of floating) {
    const box = boxOf(element);
    boxes.push(box);
    if (box.bottom < near.top || box.top > near.bottom) continue;
    for (let /** @type {Node | null} */ at = element; at && !carriers.has(at); at = parentOf(at))
      carriers.add(at);
  }
  return { view, near, carriers, floating: boxes };
}

/**
 * Whether the element or anything in it may be in view.
 * @param {Element} element
 * @param {Rect} box
 * @param {Reach} reach
 * @returns {boolean}
 */
export function reachesView(element, box, reach) {
  if (overlaps(box, reach.view) || reach.carriers?.has(element)) return true;
  if (reach.carriers && (box.top > reach.near.bottom || box.bottom < reach.near.top)) {
    if (box.top > reach.near.bottom || box.top + element.scrollHeight < reach.near.top) return false;
  }
  // An element with no box of its own, or one of no size, says nothing about where its text is.
  if (box.top === box.bottom || box.left === box.right) return true;
  if (element.localName === 'select' || element.localName === 'svg') return false;
  return childrenOf(element).some(
    (child) => child instanceof Element && reachesView(child, boxOf(child), reach),
  );
}

/**
 * Whether it is quicker to visit all of the element's content than to find out what is in view.
 * @param {Scope} scope
 * @param {Rect} view
 */
export function isSnug({ element, measured, confines, position }, view) {
  if (confines || position === 'absolute' || position === 'fixed' || element.childElementCount > FEW_CHILDREN)
    return false;
  return (
    !measured ||
    (heightOf(measured) > 0 && heightOf(measured) < heightOf(view) / 2 && liesWithin(measured, view))
  );
}

/**
 * The index of the first element whose top is below `y`, in a list that runs down the page.
 * @param {HTMLCollection} list
 * @param {number} y
 */
function firstBelow(list, y) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const box = boxOf(list[middle]);
    if (box.top === box.bottom) return NaN;
    if (box.top > y) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Columns, reordered and hidden entries all show up in a sample.
 * @param {HTMLCollection} list
 */
function runsDown(list) {
  let top = -Infinity;
  for (let sample = 0; sample < 16; sample++) {
    const box = boxOf(list[Math.floor((sample * list.length) / 16)]);
    if (box.top < top || box.top === box.bottom) return false;
    top = box.top;
  }
  return true;
}

/**
 * The children worth a look: of a long list, only the stretch around the view and what floats or sticks.
 * @param {Element} element
 * @param {Reach | null} reach
 * @returns {Node[]}
 */
export function childrenInReach(element, reach) {
  if (!reach?.carriers || element.childElementCount < LONG_LIST || element instanceof HTMLFormElement) {
    return childrenOf(element);
  }
  const list = element.children;
  const [first, last] = [firstBelow(list, reach.near.top), firstBelow(list, reach.near.bottom)];
  if (!(first <= last) || !runsDown(list)) return childrenOf(element);
  const rowStart = first && firstBelow(list, boxOf(list[first - 1]).top - 1);
  /** @type {Set<Node>} */
  const nodes = new Set([...reach.carriers].filter((node) => node.parentNode === element));
  let node = rowStart ? list[rowStart] : element.firstChild;
  for (; node && node !== list[last]; node = node.nextSibling) nodes.add(node);
  return [...nodes].sort((a, b) =>
    a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1,
  );
}
