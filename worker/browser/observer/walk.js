// One pass down the tree, which turns what shows into items in reading order.
import { declaredRole, describeControl, isFormControl, looksDraggable } from './controls.js';
import { uncovered } from './cover.js';
import { groupItems, withoutLoneGroups } from './groups.js';
import { inks } from './ink.js';
import { compareScope, keepBlock, reuseBlock } from './keep.js';
import { captionedName, givenName, nameByContent, nameCustomSelect, nameFields } from './labels.js';
import {
  FLAG,
  ROLE,
  boxOf,
  closest,
  focusedElement,
  heightOf,
  intersect,
  isControl,
  isNoticeable,
  liesWithin,
  matches,
  outline,
  tidy,
  told,
  unite,
  widthOf,
} from './model.js';
import { offerOf } from './offers.js';
import { childrenInReach, isLargePage, isSnug, measureReach, reachesView } from './reach.js';
import {
  clipContent,
  enterScope,
  isLocked,
  rootScope,
  rootScroller,
  scrollExtent,
  scrolls,
} from './scope.js';
import { readSheets } from './sheets.js';
import { findStale, remember } from './stale.js';

/** @import {Offer} from './offers.js' */
/** @import {Item, Rect, Scope} from './model.js' */

/**
 * @typedef {object} Walk
 * @property {Rect} view
 * @property {boolean} whole all that scrolling would show, as plain text
 * @property {import('./reach.js').Reach | null} reach
 * @property {import('./sheets.js').Sheets | null} sheets
 * @property {import('./stale.js').Stale | null} stale
 * @property {Element | null} focused
 * @property {Item[]} items
 * @property {Map<Element, Scope>} scopes
 * @property {Scope[]} entered the same, in order
 * @property {Map<Element, Rect>} passed those that were out of view, and where
 * @property {Item | null} run the text that inline content still adds to
 * @property {boolean} busy
 * @property {boolean} deferred whether some content waits for a frame to find it in view
 */

const NO_CONTENT = new Set(
  'select textarea iframe frame canvas video audio object progress meter noscript'.split(' '),
);
const BUSY_CLASS = /(^|[\s_-])(spinner|spin|loader|skeleton|shimmer)([\s_-]|$)/i;
const WORDED = /\S/;
const textRange = new Range();

/**
 * @param {number} role
 * @param {Node} node
 * @param {Scope} scope
 * @param {Rect} box
 * @returns {Item}
 */
function newItem(role, node, scope, box) {
  return {
    role,
    node,
    scope,
    box,
    text: '',
    flags: scope.pinned ? FLAG.PINNED : 0,
    group: null,
    settled: false,
    written: role <= ROLE.HEADING,
    weak: false,
    control: undefined,
    value: undefined,
    type: undefined,
    options: undefined,
    href: undefined,
  };
}

/**
 * The offset of the first character that reaches below `y`.
 * @param {Text} node
 * @param {number} y
 */
function offsetBelow(node, y) {
  let [low, high] = [0, node.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    textRange.setEnd(node, middle + 1);
    const box = boxOf(textRange);
    if (heightOf(box) && box.bottom > y) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Text} node
 * @param {string} text
 * @param {Rect} box
 * @param {Scope} scope
 * @param {Walk} walk
 */
function addText(node, text, box, scope, walk) {
  if (walk.run) walk.run.box = unite(walk.run.box, box);
  else walk.items.push((walk.run = newItem(scope.heading ? ROLE.HEADING : ROLE.TEXT, node, scope, box)));
  walk.run.text += text;
}

/**
 * @param {Text} node
 * @param {Scope} scope
 * @param {Walk} walk
 */
function visitText(node, scope, walk) {
  let text = node.data;
  if (!WORDED.test(text)) {
    if (walk.run) walk.run.text += ' ';
    return;
  }
  textRange.selectNodeContents(node);
  const full = boxOf(textRange);
  const box = intersect(full, scope.clip);
  const sliver = heightOf(box) < Math.min(heightOf(full) * 0.4, 8);
  if (!(box.right - box.left > 1 && heightOf(box) > 3) || sliver || !inks(scope)) return;
  if (heightOf(full) - heightOf(box) > 16) {
    const end = offsetBelow(node, box.bottom + 8);
    text = text.slice(offsetBelow(node, box.top + 4), end) || text;
  }
  addText(node, text, box, scope, walk);
}

/**
 * Frameworks make a node of each part of a sentence. Where all of them show, one measurement does.
 * @param {Text[]} nodes that follow each other
 * @param {Scope} scope
 * @param {Walk} walk
 */
function visitTexts(nodes, scope, walk) {
  const worded = nodes.length > 1 && nodes.find((node) => WORDED.test(node.data));
  if (worded) {
    textRange.setStartBefore(worded);
    textRange.setEndAfter(nodes[nodes.length - 1]);
    const box = boxOf(textRange);
    if (heightOf(box) > 3 && widthOf(box) > 1 && liesWithin(box, scope.clip) && inks(scope))
      return addText(worded, nodes.map((node) => node.data).join(''), box, scope, walk);
  }
  for (const node of nodes) visitText(node, scope, walk);
}

/**
 * @param {Scope} scope
 * @param {Walk} walk
 */
function visitChildren(scope, walk) {
  const { element, tag } = scope;
  if (NO_CONTENT.has(tag) || (!element.firstChild && !told.hasShadows && !element.shadowRoot)) return;
  const { contentVisibility } = scope.style;
  if (contentVisibility === 'hidden') return;
  walk.deferred ||= contentVisibility === 'auto';
  if (tag === 'svg' && !element.querySelector('text, a, foreignObject')) return;
  const folded = tag === 'details' && !element.hasAttribute('open');
  const children = childrenInReach(element, scope.snug ? null : walk.reach);
  for (let i = 0; i < children.length; i++) {
    const child = children[i];
    if (folded && child.nodeName !== 'SUMMARY') continue;
    if (child instanceof Element) {
      visitElement(child, scope, walk);
    } else if (child instanceof Text) {
      const texts = [child];
      while (children[i + 1] instanceof Text && children[i + 1] === children[i].nextSibling)
        texts.push(/** @type {Text} */ (children[++i]));
      visitTexts(texts, scope, walk);
    }
  }
}

/**
 * Turns the items inside an element into the control that it is.
 * @param {Offer} offer
 * @param {Item} item
 * @param {Item[]} inside
 * @param {Walk} walk
 */
function asControl(offer, item, inside, walk) {
  const { scope } = item;
  const guessed = declaredRole(offer.control) === undefined;
  const wraps = inside.some(isControl) && (offer.weak || inside.every((part) => part.role > ROLE.HEADING));
  if (guessed && wraps && !looksDraggable(scope)) return inside;
  item.control = offer.control;
  item.weak = offer.weak;
  describeControl(item, walk.focused);
  if (looksDraggable(scope)) item.flags |= FLAG.DRAGGABLE;
  const namedByLabel = item.role > ROLE.BUTTON && (item.role === ROLE.FIELD || isFormControl(scope.element));
  if (namedByLabel) return [item];
  // A picture of a thing, named as its caption names it.
  const name = guessed && inside.length ? captionedName(scope.element) : '';
  if (name) return [Object.assign(item, { text: name }), ...inside];
  const rest = nameByContent(item, inside);
  if (scope.role === 'combobox' || scope.element.ariaHasPopup === 'listbox') nameCustomSelect(item);
  return offer.weak && !tidy(item.text) && !matches(scope.element, 'svg, img, :has(svg, img)')
    ? inside
    : [item, ...rest];
}

/**
 * The part of the element's own box that shows, or null.
 * @param {Scope} scope
 * @param {Rect} clip
 */
function shownPart(scope, clip) {
  const box = intersect(outline(scope), clip);
  return isNoticeable(box) && scope.style.visibility === 'visible' ? box : null;
}

/**
 * The item for a picture, a frame or an area that scrolls; or null.
 * @param {Scope} scope
 * @param {Walk} walk
 */
function ownItem(scope, walk) {
  const { element, style, tag } = scope;
  const isFrame = tag === 'iframe' || tag === 'frame';
  const isImage = tag === 'img' || scope.role === 'img';
  const box =
    (isFrame || (walk.whole ? tag === 'input' : isImage || scope.confines)) && shownPart(scope, scope.clip);
  if (!box) return null;
  if (isFrame) return newItem(ROLE.FRAME, element, scope, box);
  if (walk.whole || isImage) {
    const isButton = element instanceof HTMLInputElement && declaredRole(element) === ROLE.BUTTON;
    const item = newItem(walk.whole ? ROLE.TEXT : ROLE.IMAGE, element, scope, box);
    item.text = !walk.whole ? givenName(element) : isButton ? element.value : '';
    return item.text ? item : null;
  }
  if (isFormControl(element)) return null;
  const down = scrolls(style.overflowY) && scrollerItem(scope, box, true);
  return down || (scrolls(style.overflowX) ? scrollerItem(scope, box, false) : null);
}

/**
 * The item for an area, if it has more to scroll to; or null.
 * @param {Scope} scope
 * @param {Rect} box
 * @param {boolean} down or else sideways
 */
export function scrollerItem(scope, box, down) {
  const { element } = scope;
  const isRoot = element === rootScroller();
  const range = down
    ? element.scrollHeight - (isRoot ? innerHeight : element.clientHeight)
    : element.scrollWidth - (isRoot ? innerWidth : element.clientWidth);
  if (range <= 4) return null;
  const before = Math.abs(down ? element.scrollTop : element.scrollLeft);
  const item = newItem(ROLE.SCROLLER, element, scope, box);
  item.flags |= (before > 1 ? FLAG.MORE_ABOVE : 0) | (range - before > 1 ? FLAG.MORE_BELOW : 0);
  const value = `${Math.round((100 * before) / range)}%`;
  return Object.assign(item, { text: givenName(element), value, type: down ? undefined : 'sideways' });
}

/** @param {Scope} scope */
function signalsWork({ element, tag, role }) {
  const classes = element.getAttribute('class');
  if (element.ariaBusy === 'true' || (classes && BUSY_CLASS.test(classes))) return true;
  const isMeter = role === 'progressbar' || tag === 'progress';
  return isMeter && !closest(element, '[role=alert], [aria-hidden=true], [class*=oast]');
}

/**
 * A styled tick box, select or upload button often lays the real one, invisible, over its picture.
 * @param {Element} element
 */
function mayBeOverlaid(element) {
  const isInput = isFormControl(element) && declaredRole(element) !== ROLE.FIELD;
  return isInput && matches(element, ':not([type=submit], [type=button])');
}

/**
 * @param {Element} element
 * @param {Scope} parent
 * @param {Walk} walk
 */
function visitElement(element, parent, walk) {
  const reach = parent.snug ? null : walk.reach;
  const measured = reach && boxOf(element);
  if (measured && reuseBlock(element, measured, parent, walk)) return;
  if (measured && !reachesView(element, measured, reach)) return void walk.passed.set(element, measured);
  const scope = enterScope(element, measured, parent, walk.view);
  if (!scope || (scope.opacity < 0.05 && !mayBeOverlaid(element))) return;
  scope.snug = isSnug(scope, walk.view);
  walk.scopes.set(element, scope);
  const firstItem = walk.items.length;
  const firstScope = walk.entered.push(scope) - 1;

  const { clip, display } = scope;
  const offer = walk.sheets && offerOf(scope, walk.sheets, walk.view);
  const own = ownItem(scope, walk);
  const breaks = offer || own || scope.tag === 'br' || !/^(inline|contents|ruby)/.test(display);
  if (breaks) walk.run = null;
  else if (walk.run && display !== 'inline' && display !== 'contents') walk.run.text += ' ';
  if (own) walk.items.push(own);
  walk.busy ||= signalsWork(scope) && !!shownPart(scope, clip);

  const start = walk.items.length - (own?.role === ROLE.IMAGE ? 1 : 0);
  clipContent(scope, walk.whole);
  if (walk.stale) compareScope(scope, walk.stale);
  visitChildren(scope, walk);
  if (breaks) walk.run = null;
  if (!walk.whole && (offer || walk.items.length > start)) finishElement(scope, offer, clip, start, walk);
  if (walk.stale && measured) keepBlock(scope, firstItem, firstScope, walk);
}

/**
 * Makes a control or a group of the items from `start` on.
 * @param {Scope} scope
 * @param {Offer | null} offer
 * @param {Rect} clip
 * @param {number} start
 * @param {Walk} walk
 */
function finishElement(scope, offer, clip, start, walk) {
  let inside = walk.items.slice(start);
  const shown = offer && (shownPart(scope, clip) ?? inside[0]?.box);
  const wordsOutOfView =
    !inside.length &&
    shown &&
    heightOf(shown) < heightOf(outline(scope)) - 1 &&
    scope.element.textContent?.trim();
  let isLinkedCard = false;
  if (offer && shown && !(wordsOutOfView && offer.role <= ROLE.BUTTON)) {
    const item = newItem(offer.role, scope.element, scope, shown);
    inside = asControl(offer, item, inside, walk);
    isLinkedCard = inside[0] === item && inside.length > 1;
    walk.items.length = start;
    for (const part of inside) walk.items.push(part);
  }
  if (inside.length && inside.length <= 2 && walk.sheets?.menu(scope.element)) {
    const opener = inside.find((part) => part.role === ROLE.LINK || part.role === ROLE.BUTTON);
    if (opener) opener.flags |= FLAG.EXPANDABLE;
  }
  groupItems(scope, inside, clip, isLinkedCard);
}

/**
 * @param {Rect} view the part of the viewport that shows
 * @param {'screen' | 'words in view' | 'all words'} wanted
 */
export function walkPage(view, wanted) {
  const whole = wanted !== 'screen';
  const sheets = wanted === 'all words' ? null : readSheets(isLargePage());
  const reach = sheets && measureReach(view, sheets.floating);
  /** @type {Walk} */
  const walk = {
    view,
    whole,
    reach,
    sheets: whole ? null : sheets,
    stale: !whole && sheets && reach ? findStale(sheets, reach) : null,
    focused: focusedElement(),
    items: [],
    scopes: new Map(),
    entered: [],
    passed: new Map(),
    run: null,
    busy: false,
    deferred: false,
  };
  if (document.body) {
    const extent = whole ? scrollExtent(rootScroller(), view) : view;
    const shut = whole && isLocked('overflowX');
    const root = rootScope(shut ? { ...extent, left: view.left, right: view.right } : extent);
    root.restyled = !!walk.stale?.restyled.has(root.element);
    visitChildren(root, walk);
  }
  if (walk.stale) remember(walk);
  for (const item of walk.items) item.text = tidy(item.text);
  const items = uncovered(
    walk.items.filter((item) => item.text || item.role > ROLE.IMAGE),
    walk.scopes,
    whole,
  );
  return {
    items: withoutLoneGroups(nameFields(items)),
    scopes: walk.scopes,
    busy: walk.busy,
    deferred: walk.deferred,
  };
}
