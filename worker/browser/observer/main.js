// The observer, which runs in a world of its own that the page's scripts cannot reach.
import { aim, leaveFrame, nextKey } from './aim.js';
import { findSelector, findText, fullText } from './check.js';
import { askClock, tellClock, turn } from './clock.js';
import { completeChoice, prepareOption, prepareValue, typingTarget } from './fields.js';
import { inspectedElement, look, scrollArea, seen, suspectAgain } from './look.js';
import { focusedElement, told } from './model.js';
import { noteHandled } from './stale.js';

/** @param {ShadowRoot} root */
function adoptRoot(root) {
  told.roots.set(root.host, root);
  told.hasShadows = true;
  suspectAgain(root.host);
  root.addEventListener('invalid', noteRefusal, true);
  if (root.mode === 'closed') root.addEventListener(told.channel, hear, true);
}

/**
 * Hears from the page's own world about a shadow root, or about an element that has a handler.
 * @param {Event} event
 */
function hear(event) {
  if (event instanceof SubmitEvent)
    return adoptRoot(/** @type {ShadowRoot} */ (event.submitter?.getRootNode()));
  const element = /** @type {Element} */ (event.composedPath()[0]);
  told.handlers.add(element);
  noteHandled(element);
}

/** @param {Event} event */
function noteRefusal(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.form?.querySelector(':is(input, select, textarea):invalid') === field) seen.refused = field;
}

/** @param {{channel: string}} settings */
export function start(settings) {
  told.channel = settings.channel;
  // document.open() removes every listener, so each look puts them back.
  const listen = () => {
    addEventListener(told.channel, hear, true);
    addEventListener('invalid', noteRefusal, true);
  };
  listen();
  return {
    /** @param {import('./model.js').Rect | null} clip */
    look(clip) {
      listen();
      return look(clip);
    },
    /**
     * One string costs the protocol far less than a tree.
     * @param {unknown} value
     */
    say: (value) => (value instanceof Promise ? value.then(JSON.stringify) : JSON.stringify(value)),
    /** @param {number} documents */
    begin: (documents) => tellClock('begin', [documents]),
    betweenKeys: () => askClock('betweenKeys', []),
    turn,
    element: inspectedElement,
    /** @param {number} id */
    focus(id) {
      const control = seen.items.get(id)?.control;
      control?.focus({ preventScroll: true });
      return { focused: control === focusedElement() };
    },
    adoptRoot,
    aim,
    leaveFrame,
    nextKey,
    scrollArea,
    prepareOption,
    prepareValue,
    completeChoice,
    typingTarget,
    fullText,
    findText,
    findSelector,
  };
}
