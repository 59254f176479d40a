// Notes what the page changes, and tells the observer what only the page's own world can know.
import { time } from './timers.js';
import { after, afterAccess, dispatch, listen } from './work.js';

const REPEATING_DEPTH = 4;
const WATCHED = { subtree: true, childList: true, characterData: true, attributeOldValue: true };
const LOOKS = /^(class|style|src|srcset|d|fill|transform|data-(state|theme|active|selected))$/;
const UNSEEN = /^(HEAD|SCRIPT|STYLE|LINK|META|TITLE)$/;
const HANDLED = /^(click|dblclick|mousedown|pointerdown|mouseenter|mouseover|drop)$/;
const OBVIOUS = /^(A|BUTTON|INPUT|SELECT|TEXTAREA|FORM|HTML|BODY)$/;

/**
 * Since the last turn. All but `any` leave out background work, and `direct` also repeating timers.
 * `editsRules` stays set, since a rule's declarations can be held on to.
 * `worded`: words came or went, as they do not for a ripple or a highlight.
 */
export const changes = {
  any: false,
  caused: false,
  direct: false,
  worded: false,
  restyled: false,
  editsRules: false,
  download: '',
};
/** @type {Set<Document | ShadowRoot>} */
const watchedRoots = new Set();
/** @type {Set<ShadowRoot | Element>} */
const untold = new Set();
const watcher = new MutationObserver((records) => records.forEach(noteMutation));

/** @param {Element} element */
function isInView(element) {
  const box = element.getBoundingClientRect();
  return box.bottom > 0 && box.top < innerHeight && element.checkVisibility({ visibilityProperty: true });
}

/** @type {Set<Element>} */
const restyled = new Set();

/** @param {MutationRecord} record */
function changesWords({ type, addedNodes, removedNodes }) {
  return type === 'characterData' || [...addedNodes, ...removedNodes].some((node) => node.textContent);
}

/** @param {MutationRecord} record */
function noteMutation(record) {
  changes.any = true;
  if (time.ambient) return;
  const element = /** @type {Element} */ (record.target);
  const name = record.attributeName;
  if (name && (name === 'value' || element.getAttribute(name) === record.oldValue)) return;
  if (UNSEEN.test(element.nodeName) || UNSEEN.test(record.addedNodes[0]?.nodeName)) return;
  changes.caused = true;
  changes.worded ||= name ? /^(hidden|open|disabled)$/.test(name) : changesWords(record);
  changes.direct ||= time.depth < REPEATING_DEPTH;
  if (name && LOOKS.test(name) && restyled.size < 50) restyled.add(element);
}

/** @param {Document | ShadowRoot} root */
function watch(root) {
  watchedRoots.add(root);
  watcher.observe(root, WATCHED);
}

/** The document and the shadow roots that are in it. */
export function liveRoots() {
  if (!watchedRoots.has(document)) watch(document);
  return [...watchedRoots].filter((root) => root.isConnected);
}

/**
 * Hands shadow roots and elements with handlers to the observer, by events whose name the page cannot know.
 * @param {string} channel
 */
export function collectChanges(channel) {
  changes.restyled = [...restyled].some(isInView);
  restyled.clear();
  for (const node of untold) {
    if (!node.isConnected) continue;
    if (node instanceof ShadowRoot) {
      // The submitter is the one part of an event that is not retargeted out of a closed root.
      const submitter = [...node.children].find((child) => child instanceof HTMLElement);
      if (!submitter) continue;
      dispatch.call(window, new SubmitEvent(channel, { submitter }));
    } else {
      dispatch.call(node, new Event(channel, { composed: true }));
    }
    untold.delete(node);
  }
  if (untold.size > 5000) untold.clear();
}

/** @param {unknown} target */
function noteHandler(target) {
  if (target instanceof Element && !OBVIOUS.test(target.nodeName)) untold.add(target);
}

/** Only a rule that is added at the top of a sheet shows in its length. */
function watchRules() {
  const edits = () => (changes.editsRules = true);
  for (const name of ['deleteRule', 'removeRule', 'replace', 'replaceSync'])
    after(CSSStyleSheet.prototype, name, edits);
  for (const { prototype } of [CSSGroupingRule, CSSStyleRule])
    for (const name of ['insertRule', 'deleteRule']) after(prototype, name, edits);
  for (const name of ['style', 'styleMap']) afterAccess(CSSStyleRule.prototype, name, 'get', edits);
  const nested = /** @type {any} */ (window).CSSNestedDeclarations;
  if (nested) afterAccess(nested.prototype, 'style', 'get', edits);
  afterAccess(CSSStyleRule.prototype, 'selectorText', 'set', edits);
  for (const { prototype } of [StyleSheet, CSSMediaRule]) afterAccess(prototype, 'media', 'get', edits);
}

export function installChanges() {
  watch(document);
  watchRules();
  after(Element.prototype, 'attachShadow', (_, root) => {
    watch(root);
    untold.add(root);
  });
  after(EventTarget.prototype, 'addEventListener', (target, _, [type]) => {
    // A heading that only answers a double click is still a heading.
    if (HANDLED.test(type) && !(type === 'dblclick' && target instanceof HTMLHeadingElement))
      noteHandler(target);
  });
  afterAccess(HTMLElement.prototype, 'onclick', 'set', noteHandler);
  listen.call(/** @type {any} */ (window).navigation, 'navigate', (/** @type {any} */ event) => {
    if (event.downloadRequest !== null) changes.download = event.downloadRequest || 'a file';
  });
}
