// Reads from a selector how it can come to match an element whose own markup, and its ancestors', is unchanged.

// These follow from the attributes and the lists of children on the way down to an element.
const FROM_MARKUP =
  /^(not|is|where|root|lang|empty|(first|last|only|nth|nth-last)-(child|of-type)|(any-)?link|visited|disabled|enabled|required|optional)$/;
// With the class or the tag right before it, if there is one.
const PSEUDO_CLASS = /(\.(?:[\w-]|\\[\da-f]+ ?|\\.)+|(?<![^ (])[a-z]\w*)?(?<![:\\]):([\w-]+)(\()?/g;
// The arguments stay behind as those of `:is`.
const PSEUDO_ELEMENT = /(?<!\\)::[\w-]+(\()?/g;
const LOOKS_ASIDE = / [+~] |:has\(| of /;

/**
 * Adds what has to be watched: the whole selector, or for each state such as `hover` those that may be in it.
 * @param {string} selector as the browser spells it
 * @param {Map<string, Set<string>>} watched the whole selectors are under ""
 */
export function noteStates(selector, watched) {
  /** @type {(state: string, subject: string) => unknown} */
  const watch = (state, subject) => watched.set(state, (watched.get(state) ?? new Set()).add(subject));
  let whole = LOOKS_ASIDE.test(selector);
  for (const [, subject, state, isCall] of !whole && selector.includes(':')
    ? selector.matchAll(PSEUDO_CLASS)
    : []) {
    if (FROM_MARKUP.test(state)) continue;
    if (isCall) whole = true;
    else watch(state, subject ?? '*');
  }
  if (whole)
    watch(
      '',
      selector.replace(PSEUDO_ELEMENT, (_, opens) => (opens ? ':is(*,' : ':is(*)')),
    );
}

/**
 * Selectors such that a style can only have changed at or below an element that enters or leaves one.
 * @param {Map<string, Set<string>>} watched
 */
export function stateSelectors(watched) {
  return [...watched].flatMap(([state, subjects]) =>
    // `:is` forgives the states that only the browser's own parts have.
    state
      ? `:is(:${state}):is(${subjects.has('*') ? '*' : [...subjects].join()})`
      : [...subjects].map((selector) => `:is(${selector})`),
  );
}
