// Whether an element shows, where its content is clipped, and which part of the page it belongs to.
import { REGION, closest, heightOf, intersect, isNoticeable, outline, viewport, widthOf } from './model.js';

/** @import {Rect, Scope} from './model.js' */

/** By tag or by role. */
const REGIONS = new Map(
  Object.entries({
    main: REGION.MAIN,
    header: REGION.HEADER,
    banner: REGION.HEADER,
    nav: REGION.NAV,
    navigation: REGION.NAV,
    aside: REGION.ASIDE,
    complementary: REGION.ASIDE,
    footer: REGION.FOOTER,
    contentinfo: REGION.FOOTER,
    dialog: REGION.OVERLAY,
    alertdialog: REGION.OVERLAY,
    tooltip: REGION.OVERLAY,
    alert: REGION.ALERT,
    status: REGION.ALERT,
    output: REGION.ALERT,
  }),
);
const HEADINGS = new Set(['h1', 'h2', 'h3', 'h4', 'h5', 'h6']);
const CUT_AWAY = /^(inset\((50|100)%|circle\(0(px|%)|inset\(.*\b100%|polygon\((0px 0px,? ?)+\))/;
const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };

/** @type {(overflow: string) => boolean} */
export const scrolls = (overflow) => overflow === 'auto' || overflow === 'scroll';

/**
 * All that scrolling can bring into a box.
 * @param {Element} element
 * @param {Rect} box
 * @returns {Rect}
 */
export function scrollExtent(element, box) {
  const rightToLeft = getComputedStyle(element).direction === 'rtl';
  const left = (rightToLeft ? box.right - element.scrollWidth : box.left) - element.scrollLeft;
  const top = box.top - element.scrollTop;
  return { left, top, right: left + element.scrollWidth, bottom: top + element.scrollHeight };
}

/**
 * The clip that applies to an element: a positioned one escapes the boxes below its containing block.
 * @param {Element} element
 * @param {string} position
 * @param {Scope} parent
 * @param {Rect} view
 */
function inheritedClip(element, position, parent, view) {
  if (position !== 'absolute' && position !== 'fixed') return parent.clip;
  const block = /** @type {HTMLElement} */ (element).offsetParent;
  let scope = parent;
  for (; scope.parent; scope = scope.parent) {
    if (position === 'absolute' && scope.position !== 'static') return scope.clip;
    if (scope.element === block && block !== document.body) return scope.clip;
  }
  return position === 'fixed' ? view : scope.clip;
}

/**
 * The usual ways to keep text for screen readers only.
 * @param {CSSStyleDeclaration} style
 * @param {string} position
 */
export function isCutAway(style, position) {
  const { clipPath } = style;
  if (clipPath !== 'none' && CUT_AWAY.test(clipPath)) return true;
  if (position !== 'absolute' && position !== 'fixed') return false;
  const [top, right, bottom, left] = (style.clip.match(/-?[\d.]+/g) ?? []).map(Number);
  return right - left < 2 || bottom - top < 2;
}

/**
 * The back of a card that flips is there for no hit test.
 * @param {Scope} scope
 */
function facesAway(scope) {
  const { element, style, position } = scope;
  if (position !== 'absolute' || style.backfaceVisibility !== 'hidden' || style.pointerEvents === 'none')
    return false;
  const box = outline(scope);
  const root = /** @type {Document} */ (element.getRootNode());
  const stack = root.elementsFromPoint((box.left + box.right) / 2, (box.top + box.bottom) / 2);
  return stack.length > 0 && !stack.includes(element);
}

/**
 * The root's overflow, or else the body's, is the viewport's.
 * @param {Element} element
 */
export function ownsOverflow(element) {
  const root = document.documentElement;
  return element !== root && (element !== document.body || getComputedStyle(root).overflow !== 'visible');
}

export function rootScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * Whether the page forbids scrolling the viewport that way.
 * @param {'overflowX' | 'overflowY'} axis
 */
export function isLocked(axis) {
  const owner = !document.body || ownsOverflow(document.body) ? document.documentElement : document.body;
  return /hidden|clip/.test(getComputedStyle(owner)[axis]);
}

/**
 * Narrows the scope's clip to its own box, if it keeps its content in.
 * @param {Scope} scope
 * @param {boolean} whole whether what scrolling would show counts too
 */
export function clipContent(scope, whole) {
  if (!scope.confines) return;
  const { element, style } = scope;
  const box = outline(scope);
  const { overflowX, overflowY } = style;
  const shown = intersect(scope.clip, box);
  const extent = whole && isNoticeable(shown) ? scrollExtent(element, box) : shown;
  const across = overflowX === 'visible' ? scope.clip : scrolls(overflowX) ? extent : shown;
  const down = overflowY === 'visible' ? scope.clip : scrolls(overflowY) ? extent : shown;
  scope.clip = { left: across.left, right: across.right, top: down.top, bottom: down.bottom };
}

/** @param {Scope} scope */
function regionOf({ element, tag, role, position, region }) {
  const floats = position === 'absolute' || position === 'fixed';
  const named = REGIONS.get(role) ?? REGIONS.get(tag);
  const live = element.ariaLive;
  if (named === REGION.ALERT || live === 'polite' || live === 'assertive') {
    // A whole list of results may be announced; only a message is an alert.
    return (element.textContent ?? '').length < 300 ? REGION.ALERT : region;
  }
  if (region >= REGION.OVERLAY) return region;
  if (floats && (role === 'menu' || role === 'listbox' || element.hasAttribute('popover')))
    return REGION.OVERLAY;
  const isPart =
    (named === REGION.HEADER || named === REGION.FOOTER) && closest(element, 'main, article, section, li');
  return isPart ? region : (named ?? region);
}

/** @param {CSSStyleDeclaration} style */
function opacityOf({ opacity, filter }) {
  return (
    (opacity === '1' ? 1 : Number(opacity)) *
    (filter === 'none' ? 1 : Number(/opacity\(([\d.]+)/.exec(filter)?.[1] ?? 1))
  );
}

/**
 * Every scope has every property from the start, so that the engine sees one shape.
 * @param {Element} element
 * @param {Scope | null} parent
 * @param {Rect | null} measured
 * @param {Rect} clip
 * @returns {Scope}
 */
function newScope(element, parent, measured, clip) {
  return {
    element,
    parent,
    style: getComputedStyle(element),
    tag: element.localName,
    role: element.getAttribute('role') ?? '',
    measured,
    snug: false,
    confines: false,
    clip,
    display: 'block',
    position: 'static',
    cursor: 'auto',
    opacity: 1,
    region: parent?.region ?? REGION.MAIN,
    pinned: false,
    heading: false,
    form: null,
    label: null,
    layer: null,
    covers: false,
    delegates: false,
    backdrop: undefined,
    inks: undefined,
    restyled: false,
    restless: false,
    kept: null,
  };
}

/** @param {Rect} clip */
export function rootScope(clip) {
  return newScope(document.documentElement, null, clip, clip);
}

/**
 * The scope of an element, or null if it is not displayed.
 * @param {Element} element
 * @param {Rect | null} measured
 * @param {Scope} parent
 * @param {Rect} view
 */
export function enterScope(element, measured, parent, view) {
  const scope = newScope(element, parent, measured, view);
  const { style, tag } = scope;
  const display = (scope.display = style.display);
  if (display === 'none') return null;
  const position = (scope.position = style.position);
  scope.confines =
    display !== 'inline' && display !== 'contents' && style.overflow !== 'visible' && ownsOverflow(element);
  scope.clip = inheritedClip(element, position, parent, view);
  scope.cursor = style.cursor;
  scope.opacity = parent.opacity * opacityOf(style);
  scope.region = regionOf(scope);
  scope.pinned = parent.pinned || position === 'fixed' || position === 'sticky';
  scope.heading = parent.heading || scope.role === 'heading' || HEADINGS.has(tag);
  scope.form = tag === 'form' ? element : parent.form;
  scope.label = tag === 'label' ? /** @type {HTMLLabelElement} */ (element) : parent.label;
  scope.layer = position === 'fixed' ? scope : parent.layer;
  if (isCutAway(style, position) || facesAway(scope)) Object.assign(scope, { clip: NOWHERE, opacity: 0 });
  return scope;
}

/**
 * A fixed box is a bar along the top, the frame of the whole app, or something on top of the page.
 * @param {Scope} scope
 */
export function finalRegion({ region, layer }) {
  if (region !== REGION.MAIN || !layer) return region;
  const view = viewport();
  const box = outline(layer);
  const isBar = box.top <= 0 && heightOf(box) < 200 && widthOf(box) > 0.8 * widthOf(view);
  if (isBar) return REGION.HEADER;
  return heightOf(box) > 0.7 * heightOf(view) && !layer.covers ? REGION.MAIN : REGION.OVERLAY;
}
