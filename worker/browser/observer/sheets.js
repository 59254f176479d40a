// What the style sheets reveal: the things that answer to hovering, and those that can leave their place.
import { matches } from './model.js';
import { noteStates, stateSelectors } from './states.js';

/**
 * The last three are missing where they are not known.
 * @typedef {object} SheetFacts
 * @property {number} count
 * @property {string[]} pointers
 * @property {string[][]} menus
 * @property {string[] | null} floating
 * @property {Map<string, Set<string>> | null} watched
 * @property {string[]} [states]
 */
/** @typedef {ReturnType<typeof readSheets>} Sheets */

const REVEALING = ['display', 'visibility', 'opacity', 'max-height'];
// An ampersand that is escaped or quoted is part of a name or a value.
const NESTING = /\\.|"(?:\\.|[^"\\])*"|&/g;
/** @type {WeakMap<CSSStyleSheet, SheetFacts>} */
const sheetFacts = new WeakMap();

/**
 * @param {CSSStyleRule} rule
 * @param {string} selectors the rule's, with those that it is nested in
 * @param {SheetFacts} facts
 */
function readHoverRule(rule, selectors, facts) {
  for (const selector of selectors.split(/,(?![^(]*\))/)) {
    const [, host, rest] = /^(.+?):hover(.*)$/.exec(selector.trim()) ?? [];
    if (!host || ![host, rest].every((part) => part.split('(').length === part.split(')').length)) continue;
    const points = rule.style.cursor === 'pointer';
    const reveals = /^ [^:]+$/.test(rest) && REVEALING.some((name) => rule.style.getPropertyValue(name));
    if (points) facts.pointers.push(host + rest);
    if (reveals) facts.menus.push([host, rest]);
    if ((points || reveals) && facts.watched) noteStates(host + rest, facts.watched);
  }
}

/**
 * @param {CSSRuleList} rules
 * @param {SheetFacts} facts
 * @param {string} outer the selector that these rules are nested in
 */
function readRules(rules, facts, outer) {
  for (let i = 0, count = rules.length; i < count; i++) {
    const rule = /** @type {CSSStyleRule} */ (rules[i]);
    const own = rule.selectorText;
    const selector = own?.includes('&')
      ? own.replace(NESTING, (part) => (part === '&' ? `:is(${outer})` : part))
      : (own ?? outer);
    if (own?.includes(':hover')) readHoverRule(rule, selector, facts);
    const style = facts.floating && rule.style;
    const floats = !!style && /left|right|inline|var/.test(style.cssFloat);
    if (floats || (style && /fixed|absolute|sticky|var/.test(style.position))) facts.floating?.push(selector);
    // Generated content has no box to measure.
    if (floats && /::(before|after)/.test(selector)) facts.watched = null;
    if (facts.watched) noteStates(selector, facts.watched);
    if (rule instanceof CSSImportRule) facts.floating = null;
    if (/Container|Scope/.test(rule.constructor.name)) facts.watched = null;
    if (rule.cssRules?.length) readRules(rule.cssRules, facts, selector);
  }
}

/**
 * @param {CSSStyleSheet} sheet
 * @param {boolean} floating whether those are wanted too
 * @returns {SheetFacts}
 */
function factsOf(sheet, floating) {
  /** @type {SheetFacts} */
  const facts = { count: 0, pointers: [], menus: [], floating: null, watched: null };
  try {
    const known = sheetFacts.get(sheet);
    if (known?.count === sheet.cssRules.length && (known.floating || !floating)) return known;
    facts.count = sheet.cssRules.length;
    if (floating) Object.assign(facts, { floating: [], watched: new Map() });
    readRules(sheet.cssRules, facts, '*');
    if (facts.watched) facts.states = stateSelectors(facts.watched);
    sheetFacts.set(sheet, facts);
  } catch {
    // A sheet from another origin cannot be read.
    facts.floating = null;
  }
  return facts;
}

/**
 * `:is` forgives the selectors that do not apply to elements.
 * @param {string[]} selectors
 */
function matching(selectors) {
  return selectors.length ? document.querySelectorAll(`:is(${selectors.join()})`) : [];
}

/**
 * @param {string[]} selectors
 * @returns {(element: Element) => boolean}
 */
function matcher(selectors) {
  const any = `:is(${selectors.join()})`;
  return (element) => selectors.length > 0 && matches(element, any);
}

/**
 * `floating` lists every element that may be far from its parent, or is null if that is not known.
 * @param {boolean} floating
 */
export function readSheets(floating) {
  const all = [...document.styleSheets, ...document.adoptedStyleSheets]
    .filter((sheet) => !sheet.disabled)
    .map((sheet) => factsOf(sheet, floating));
  const inline = ['[style*=position]', '[style*=float]', 'img[align]', 'table[align]', 'dialog', '[popover]'];
  const known = floating && all.every((facts) => facts.floating);
  const menus = all.flatMap((facts) => facts.menus).map(([host, rest]) => `${host}:has(${rest})`);
  return {
    facts: all,
    states: all.every((facts) => facts.states) ? all.flatMap((facts) => facts.states ?? []) : null,
    pointer: matcher(all.flatMap((facts) => facts.pointers)),
    menu: matcher(menus),
    floating: known ? matching(all.flatMap((facts) => facts.floating ?? []).concat(inline)) : null,
  };
}
