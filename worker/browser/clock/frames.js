// Decides when the page needs a frame. Drawing is the dearest part of a step, and most clicks need none.
import { realFrame } from './timers.js';
import { after, afterAccess, expect, listen } from './work.js';

// Lazy loading, autofocus and a dialog's `close` event all happen in a frame.
const FRAME_BOUND = '[loading=lazy], [autofocus], dialog, iframe, video';
const SCROLLING = ['scroll', 'scrollTo', 'scrollBy', 'scrollIntoView'];

export const isTop = window === window.top;
/** `always`: the page watches its layout or its scrolling. `once`: an event is waiting for the next frame. */
export const framesNeeded = { always: !isTop, once: false };
let frameAwaited = false;

/**
 * Returns whether the worker must draw a frame. Where frames come by themselves, the clock waits for one.
 * @param {boolean} changed whether anything has happened since the last call
 * @param {boolean} onDemand
 */
export function askForFrame(changed, onDemand) {
  const isBound = () => framesNeeded.always || scrollY !== 0 || !!document.querySelector(FRAME_BOUND);
  const wanted = framesNeeded.once || (changed && isBound());
  framesNeeded.once = false;
  if (wanted && !frameAwaited) {
    // A frame that is out of sight is never drawn, so only the top one insists.
    frameAwaited = isTop;
    const drawn = new Promise(realFrame).then(() => (frameAwaited = false));
    if (isTop && !onDemand) expect(drawn, 2000);
  }
  return wanted || frameAwaited;
}

export function installFrames() {
  const always = () => (framesNeeded.always = true);
  const once = () => (framesNeeded.once = true);
  after(IntersectionObserver.prototype, 'observe', always);
  after(ResizeObserver.prototype, 'observe', always);
  after(Element.prototype, 'attachShadow', always);
  listen.call(window, 'scroll', always, true);
  listen.call(/** @type {any} */ (window).navigation, 'navigate', once);
  after(HTMLElement.prototype, 'focus', once);
  after(Element.prototype, 'requestFullscreen', once);
  for (const name of SCROLLING) {
    after(Element.prototype, name, once);
    after(window, name, once);
  }
  for (const name of ['scrollTop', 'scrollLeft']) afterAccess(Element.prototype, name, 'set', once);
}
