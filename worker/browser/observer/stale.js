// Finds the parts of the page that may look different since the last look. Where in doubt, all do.
import { closest, elementCount, focusedElement, told } from './model.js';

/** @import {Reach} from './reach.js' */
/** @import {Sheets} from './sheets.js' */
/** @import {Walk} from './walk.js' */

/**
 * @typedef {object} Stale
 * @property {Pick<Walk, 'scopes' | 'passed'> | undefined} before the last look
 * @property {Set<Element>} restyled these, with all that they hold
 * @property {Set<Element>} touched these, but not for that reason what they hold
 */

/**
 * @typedef {object} Circumstances
 * @property {unknown[]} setting all is stale unless each part of this is the same
 * @property {Set<Element>[]} matches of the selectors that are watched
 * @property {Element[]} moving
 * @property {Map<Element, string>} positions
 * @property {Pick<Walk, 'scopes' | 'passed'>} [walk]
 */

const MAX_MUTATIONS = 200;
// Chromium keeps 256 selectors parsed, and the observer has some of its own.
const MAX_SELECTORS = 240;
// Each selector is tried on each element, in view or not. More tries take longer than a whole look.
const MAX_TRIES = 100000;

/** @type {Circumstances | null} */
let last = null;
/** @type {Set<Element>} */
const mutated = new Set();
const watcher = new MutationObserver(noteMutations);

function forget() {
  watcher.disconnect();
  mutated.clear();
  last = null;
}

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  if (mutated.size + records.length > MAX_MUTATIONS) return forget();
  for (const { target } of records) {
    const element = target instanceof Element ? target : target.parentElement;
    if (!target.isConnected) continue;
    if (!element || closest(element, 'head, style, link')) return forget();
    mutated.add(element);
  }
}

/** @param {Element} element it has been given a handler */
export function noteHandled(element) {
  if (last) mutated.add(element);
}

/**
 * What a list has chosen, or how far an area is scrolled and can be.
 * @param {Element} element
 */
function positionOf(element) {
  return element instanceof HTMLSelectElement
    ? `${element.selectedIndex} ${element.validity.valid}`
    : `${element.scrollLeft} ${element.scrollTop} ${element.scrollWidth} ${element.scrollHeight}`;
}

/** What is animated or has the focus. */
function movingElements() {
  const effects = document.getAnimations().map(({ effect }) => /** @type {KeyframeEffect} */ (effect));
  const focused = focusedElement();
  return [...effects.map((effect) => effect.target), focused === document.body ? null : focused].flatMap(
    (element) => element ?? [],
  );
}

/**
 * @param {Circumstances} then
 * @param {Circumstances} now
 */
function restyledSince(then, now) {
  const restyled = new Set([...then.moving, ...now.moving]);
  // A picture's name depends on its caption.
  for (const element of mutated) restyled.add(closest(element, 'li, article, figure') ?? element);
  for (const [element, position] of then.positions)
    if (positionOf(element) !== position) restyled.add(element);
  now.matches.forEach((matches, index) => {
    for (const element of matches) if (!then.matches[index].delete(element)) restyled.add(element);
    for (const element of then.matches[index]) restyled.add(element);
  });
  return restyled;
}

/** @param {Set<Element>} restyled */
function touchedBy(restyled) {
  /** @type {Set<Element>} */
  const touched = new Set();
  /** @param {Element | null} element */
  const touch = (element) => {
    for (let at = element; at && !touched.has(at); at = at.parentElement) touched.add(at);
  };
  restyled.forEach(touch);
  // Whether an element is a card depends on its neighbours.
  for (const element of mutated) {
    touch(element.previousElementSibling);
    touch(element.nextElementSibling);
  }
  return touched;
}

/**
 * Starts a look, which `remember` ends. Null if nothing of it can be kept for the next.
 * @param {Sheets} sheets
 * @param {Reach} reach
 * @returns {Stale | null}
 */
export function findStale({ facts, states }, { view, floating }) {
  const affordable = Math.min(MAX_SELECTORS, MAX_TRIES / elementCount());
  if (!floating || !states || states.length > affordable || told.editsRules) {
    forget();
    return null;
  }
  noteMutations(watcher.takeRecords());
  const { fonts, fullscreenElement } = document;
  const setting = [
    JSON.stringify([view, innerHeight, floating]),
    // Relative links follow the address.
    document.baseURI.split('#')[0],
    fonts.size,
    fonts.status,
    fullscreenElement,
    ...facts,
  ];
  const isSame =
    last?.setting.length === setting.length && last.setting.every((part, i) => part === setting[i]);
  const then = isSame ? last : null;
  const matches = states.map((selector) => new Set(document.querySelectorAll(selector)));
  last = { setting, matches, moving: movingElements(), positions: new Map() };
  const restyled = then ? restyledSince(then, last) : new Set();
  const touched = touchedBy(restyled);
  mutated.clear();
  return { before: then?.walk, restyled, touched };
}

/** @param {Walk} walk */
export function remember({ scopes, passed, busy, deferred }) {
  if (!last || busy || deferred || told.hasShadows || document.fonts.status !== 'loaded') return forget();
  last.walk = { scopes, passed };
  for (const { element, tag, confines } of scopes.values()) {
    if (tag === 'select' || (confines && tag !== 'svg' && tag !== 'img'))
      last.positions.set(element, positionOf(element));
  }
  watcher.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
}
