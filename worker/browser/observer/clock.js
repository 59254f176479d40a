// Passes the worker's orders on to the clock, so that one message from the worker can serve both worlds.
// They travel as events on `performance`, whose listeners outlive document.open(), and as text, which
// crosses between the worlds without being cloned.
import { told } from './model.js';

let asked = 0;

/**
 * @param {string} order a function of clock/main.js
 * @param {unknown[]} args
 * @param {string} [reply] the name of the event to answer with
 * @returns {boolean} false where scripts do not run, as in a sandboxed frame
 */
export function tellClock(order, args, reply) {
  const detail = JSON.stringify({ order, args, reply });
  return !performance.dispatchEvent(new CustomEvent(told.channel, { cancelable: true, detail }));
}

/**
 * @param {string} order
 * @param {unknown[]} args
 * @returns {Promise<any>}
 */
export function askClock(order, args) {
  // A dialog can hold up one answer until after the next question.
  const reply = told.channel + ++asked;
  return new Promise((resolve) => {
    const hear = (/** @type {any} */ event) => resolve(JSON.parse(event.detail));
    performance.addEventListener(reply, hear, { once: true });
    if (!tellClock(order, args, reply)) resolve(null);
  });
}

/**
 * A turn of the clock. If it leaves the page at rest, the worker's next questions are answered with it.
 * @param {unknown[]} args
 * @param {boolean} isLate whether the step has run for long enough, unless this turn brings a change
 * @param {Record<string, () => unknown>} [questions]
 */
export async function turn(args, isLate, questions) {
  const state = await askClock('turn', args);
  told.editsRules ||= !!state?.editsRules;
  const rests = state && !state.draw && (!state.timed || (isLate && !state.caused && !state.answered));
  if (rests && questions)
    state.answers = Object.fromEntries(Object.entries(questions).map(([call, ask]) => [call, ask()]));
  return state;
}
