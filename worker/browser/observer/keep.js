// Carries the items of a block over to the next look, so that a look costs what has changed.
import { isSameBox, matches } from './model.js';

/** @import {Item, Rect, Scope} from './model.js' */
/** @import {Walk} from './walk.js' */

// Each level of a tree copies the items below it, so the upper ones keep nothing.
const MAX_SCOPES = 100;
// What these hold is laid out by their own box, as a table's row is not.
const SELF_CONTAINED = /^(block|list-item|flex|grid|flow-root|table)$/;
// What changes without a trace in the document, or takes its name or its state from elsewhere.
const RESTLESS =
  'input, textarea, label, select[multiple], select:invalid, iframe, video, object, embed, marquee, ' +
  'animate, animateMotion, animateTransform, set, ' +
  '[aria-labelledby], [form], [popovertarget], [role=combobox], [aria-haspopup=listbox], :not(:defined)';

/**
 * Notes whether the scope hands its content anything else than it did in the last look.
 * @param {Scope} scope
 * @param {import('./stale.js').Stale} stale
 */
export function compareScope(scope, { before, restyled, touched }) {
  const { element } = scope;
  const old = before?.scopes.get(element);
  if (matches(element, RESTLESS) || (element instanceof HTMLImageElement && !element.complete))
    for (let /** @type {Scope | null} */ at = scope; at && !at.restless; at = at.parent) at.restless = true;
  scope.restyled =
    !old ||
    scope.restless ||
    !!scope.parent?.restyled ||
    restyled.has(element) ||
    // A block that runs over two columns keeps its box while its content moves.
    (touched.has(element) && (scope.style.columnCount !== 'auto' || scope.style.columnWidth !== 'auto')) ||
    old.region !== scope.region ||
    old.delegates !== scope.delegates ||
    !isSameBox(old.clip, scope.clip);
}

/**
 * The later stages of a look change items, so these are copies.
 * @param {Scope} scope
 * @param {number} firstItem
 * @param {number} firstScope
 * @param {Walk} walk
 */
export function keepBlock(scope, firstItem, firstScope, walk) {
  const { display, style } = scope;
  if (scope.restless || walk.entered.length - firstScope > MAX_SCOPES || !SELF_CONTAINED.test(display))
    return;
  if (display === 'grid' && (style.gridTemplateRows + style.gridTemplateColumns).includes('subgrid')) return;
  scope.kept = {
    items: walk.items.slice(firstItem).map((item) => ({ ...item })),
    scopes: walk.entered.slice(firstScope),
  };
}

/**
 * Adds what the last look found in the element, if that still holds.
 * @param {Element} element
 * @param {Rect} box
 * @param {Scope} parent
 * @param {Walk} walk
 */
export function reuseBlock(element, box, parent, walk) {
  const { stale } = walk;
  if (!stale?.before || parent.restyled || stale.touched.has(element)) return false;
  const passed = stale.before.passed.get(element);
  if (passed && isSameBox(passed, box)) {
    walk.passed.set(element, box);
    return true;
  }
  const old = stale.before.scopes.get(element);
  if (!old?.kept || !old.measured || !isSameBox(old.measured, box)) return false;
  old.parent = parent;
  for (const scope of old.kept.scopes) {
    scope.layer = scope.position === 'fixed' ? scope : (scope.parent?.layer ?? null);
    scope.covers = false;
    walk.entered.push(scope);
    walk.scopes.set(scope.element, scope);
  }
  for (const item of old.kept.items) walk.items.push({ ...item });
  walk.run = null;
  return true;
}
