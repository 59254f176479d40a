// Success checks and the full text: what a person could see, if need be by scrolling.
import { seen } from './look.js';
import {
  ROLE,
  childrenOf,
  closest,
  elementCount,
  idOf,
  intersect,
  isNoticeable,
  outline,
  shadowOf,
  told,
  viewport,
} from './model.js';
import { walkPage } from './walk.js';

const MAX_GAP = 200;
const VAST_PAGE = 2000;

// The roots that the HTML declares may lie where no look has been.
let isSearched = false;

/** @returns {(Document | ShadowRoot)[]} */
function allRoots() {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of told.hasShadows || !isSearched ? roots : []) {
    for (const element of root.querySelectorAll('*')) {
      const shadow = shadowOf(element);
      if (shadow) roots.push(shadow);
    }
  }
  isSearched = document.readyState === 'complete';
  return roots;
}

/** @param {string} text */
function folded(text) {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\u00ad\u200b]/g, '')
    .replace(/[\u2018\u2019]/g, "'");
}

/**
 * Without case or white space, but for that between digits, which separates two numbers.
 * @param {string} text
 */
function comparable(text) {
  return folded(text)
    .replace(/(\d)\s+(?=\d)/g, '$1_')
    .replace(/\s+/g, '');
}

/**
 * A quick test that spares most steps the walk: are the words there at all, close together and in order?
 * @param {string} text
 */
function mayContain(text) {
  const words = folded(text).match(/\p{L}+|\d+|\S/gu) ?? [];
  const captions = [...document.querySelectorAll('input[type=submit], input[type=button]')];
  const sources = allRoots().map((root) => (root instanceof Document ? root.body : root)?.textContent ?? '');
  const source = [...sources, ...captions.map((input) => input.getAttribute('value'))].join(' ');
  const all = folded(source).replace(/\s+/g, '');
  if (!words.every((word) => all.includes(word))) return false;
  if (sources.length > 1 || captions.length || !words[0]) return true;
  for (let start = all.indexOf(words[0]); start >= 0; start = all.indexOf(words[0], start + 1)) {
    let at = start;
    const follows = (/** @type {string} */ word) => {
      const gap = all.slice(at, at + MAX_GAP + word.length).indexOf(word);
      at += gap + word.length;
      return gap >= 0;
    };
    if (words.every(follows)) return true;
  }
  return false;
}

/** The whole page's text and scopes, and the frames in it that show. */
function survey() {
  const { items, scopes } = walkPage(viewport(), 'all words');
  const frames = items.filter((item) => item.role === ROLE.FRAME);
  for (const frame of frames) if (!seen.items.has(idOf(frame.node))) seen.items.set(idOf(frame.node), frame);
  const text = items
    .map((item) => item.text)
    .filter(Boolean)
    .join('\n');
  return { text, scopes, frames: frames.map((frame) => idOf(frame.node)) };
}

/** @param {number} limit */
export function fullText(limit) {
  const { text, frames } = survey();
  return { text: text.slice(0, limit), frames };
}

/**
 * @param {string} text
 * @param {boolean} hasFrames
 */
export function findText(text, hasFrames) {
  if (!hasFrames && !mayContain(text)) return { found: false };
  const wanted = comparable(text);
  /** @type {(item: import('./model.js').Item) => boolean} */
  const says = (item) =>
    !!item.written && item.text.length >= wanted.length && comparable(item.text).includes(wanted);
  // A frame's latest look may be from before it left the screen.
  if (!hasFrames && [...seen.items.values()].some(says)) return { found: true };
  /** @type {(items: Iterable<{text: string}>) => boolean} */
  const isAmong = (items) => comparable([...items].map((item) => item.text).join('\n')).includes(wanted);
  if (isAmong(seen.items.values()) && isAmong(walkPage(viewport(), 'words in view').items))
    return { found: true };
  // The browser's own rendering of the text is far quicker than the walk, though it knows fewer ways to hide.
  const isVast = !hasFrames && !told.hasShadows && elementCount() > VAST_PAGE;
  if (isVast && !isAmong([{ text: document.body.innerText }])) return { found: false };
  const page = survey();
  return { found: isAmong([page]), frames: page.frames };
}

/**
 * @param {string} selector
 * @param {boolean} hasFrames
 */
export function findSelector(selector, hasFrames) {
  let matches;
  try {
    matches = allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
  } catch {
    return { malformed: true };
  }
  if (!hasFrames && !matches.length) return { found: false };
  const { scopes, frames } = survey();
  /** @type {(element: Element) => boolean} */
  const shows = (element) => {
    if (element === document.documentElement || element === document.body) return true;
    if (element instanceof HTMLOptionElement) return shows(closest(element, 'select') ?? document.head);
    const scope = scopes.get(element);
    if (!scope) return false;
    const own = scope.style.visibility === 'visible' && isNoticeable(intersect(outline(scope), scope.clip));
    return own || childrenOf(element).some((child) => child instanceof Element && shows(child));
  };
  return { found: matches.some(shows), frames };
}
