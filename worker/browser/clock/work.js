// Work that ends outside the page's own tasks: the modelled network, storage, workers and sockets.
import { clearRealTimeout, drain, realNow, realTimeout, schedule, time, unschedule } from './timers.js';

const SURE_MS = 3000;
const REPLY_MS = 500;
export const listen = EventTarget.prototype.addEventListener;
export const dispatch = EventTarget.prototype.dispatchEvent;
/** @type {Set<Promise<void>>} */
const expected = new Set();
export const traffic = { answered: false };

/**
 * Holds the clock until the promise settles, for a bounded real time. Resolves to whether it did.
 * @param {Promise<unknown>} promise
 * @param {number} limitMs
 * @returns {Promise<boolean>}
 */
export function expect(promise, limitMs) {
  const settled = new Promise((resolve) => {
    const limit = realTimeout(() => resolve(false), limitMs);
    const finish = () => {
      clearRealTimeout(limit);
      resolve(true);
    };
    promise.then(finish, finish);
  });
  const held = settled.then(() => void expected.delete(held));
  expected.add(held);
  return settled;
}

/**
 * @param {EventTarget} target
 * @param {string[]} types any one of them will do
 * @param {number} limitMs
 */
export function expectEvent(target, types, limitMs) {
  const happened = new Promise((resolve) => {
    for (const type of types) listen.call(target, type, resolve, { once: true, capture: true });
  });
  return expect(happened, limitMs);
}

/** @param {number} deadline in real time, for a page that always has something under way */
export async function finishWork(deadline) {
  await drain();
  for (let round = 0; expected.size && round < 30 && realNow() < deadline; round++) {
    for (const held of [...expected]) await held;
    await drain();
  }
}

/**
 * Runs `then` after each call of a built-in method, which otherwise stays as it is.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, result: any, args: any[]) => void} then
 */
export function after(owner, name, then) {
  const original = owner?.[name];
  if (!original) return;
  owner[name] = function (/** @type {any[]} */ ...args) {
    const result = Reflect.apply(original, this, args);
    then(this, result, args);
    return result;
  };
}

/**
 * The same for each reading of, or assignment to, a built-in property.
 * @param {object} owner
 * @param {string} name
 * @param {'get' | 'set'} access
 * @param {(self: any) => void} then
 */
export function afterAccess(owner, name, access, then) {
  const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
  after(property, access, then);
  Object.defineProperty(owner, name, property);
}

/**
 * Answers reach the page one modelled round trip after it asked, and so always in the same order.
 * @param {number} latencyMs
 */
function delayFetch(latencyMs) {
  const realFetch = window.fetch;
  const { clone, arrayBuffer } = Response.prototype;
  window.fetch = async function fetch(...args) {
    const answer = realFetch(...args);
    // The browser reports a request as finished only once its body has been read.
    const read = answer.then((response) => arrayBuffer.call(clone.call(response))).catch(() => {});
    await new Promise((resolve) => schedule(() => resolve(undefined), latencyMs));
    traffic.answered = true;
    // The worker waits for the requests that an action leads to, but runs through background work unseen.
    if (time.ambient) expect(read, SURE_MS);
    return answer;
  };
}

/** @param {number} latencyMs */
function delayRequests(latencyMs) {
  const request = XMLHttpRequest.prototype;
  const send = request.send;
  const blocking = new WeakSet();
  /** @type {Map<XMLHttpRequest, {timer: number, release: () => void}>} */
  const held = new Map();
  const releaseAll = () => held.forEach(({ release }) => release());
  /** @param {XMLHttpRequest} self */
  const forget = (self) => {
    unschedule(held.get(self)?.timer);
    held.delete(self);
  };
  after(request, 'abort', forget);
  after(request, 'open', (self, _, args) => {
    forget(self);
    if (args.length > 2 && !args[2]) blocking.add(self);
  });
  request.send = function (body) {
    if (blocking.has(this) || this.readyState !== 1) return send.call(this, body);
    const release = () => {
      forget(this);
      traffic.answered = true;
      if (time.ambient) expectEvent(this, ['loadend'], SURE_MS);
      send.call(this, body);
    };
    held.set(this, { timer: schedule(release, latencyMs), release });
    listen.call(window, 'beforeunload', releaseAll);
  };
}

/** Sockets and workers may or may not answer. One that twice did not is no longer waited for. */
function expectReplies() {
  /** @type {WeakMap<EventTarget, number>} */
  const silences = new WeakMap();
  /** @type {(limitMs: number) => (peer: EventTarget) => Promise<void>} */
  const expectReply = (limitMs) => async (peer) => {
    const count = silences.get(peer) ?? 0;
    if (count > 1) return;
    silences.set(peer, (await expectEvent(peer, ['message', 'error', 'close'], limitMs)) ? 0 : count + 1);
  };
  after(Worker.prototype, 'postMessage', expectReply(SURE_MS));
  after(WebSocket.prototype, 'send', expectReply(REPLY_MS));
  for (const name of /** @type {const} */ (['WebSocket', 'EventSource'])) {
    /** @type {any} */ (window)[name] = new Proxy(window[name], {
      construct(target, args, derived) {
        const peer = Reflect.construct(target, args, derived);
        expectEvent(peer, ['open', 'error'], SURE_MS);
        listen.call(peer, 'open', () => expectEvent(peer, ['message', 'error', 'close'], REPLY_MS / 2));
        return peer;
      },
    });
  }
}

function expectBuiltIns() {
  /** @type {[any, string][]} */
  const promised = [
    [Blob.prototype, 'text arrayBuffer'],

    [window.SubtleCrypto?.prototype, 'digest encrypt decrypt sign verify importKey deriveKey deriveBits'],

    [window.CacheStorage?.prototype, 'open match'],
    [window.ServiceWorkerContainer?.prototype, 'register'],
    [WebAssembly, 'instantiate instantiateStreaming'],
    [window, 'createImageBitmap'],
  ];
  for (const [owner, names] of promised) {
    for (const name of names.split(' ')) after(owner, name, (_, result) => expect(result, SURE_MS));
  }
  for (const name of ['readAsText', 'readAsDataURL', 'readAsArrayBuffer']) {
    after(FileReader.prototype, name, (reader) => expectEvent(reader, ['loadend'], SURE_MS));
  }
  for (const name of ['back', 'forward', 'go']) {
    after(History.prototype, name, () => expectEvent(window, ['popstate', 'pagehide'], REPLY_MS));
  }
  after(IDBFactory.prototype, 'open', (_, opening) => expectEvent(opening, ['success', 'error'], SURE_MS));
  after(IDBDatabase.prototype, 'transaction', (_, begun) =>
    expectEvent(begun, ['complete', 'abort'], SURE_MS),
  );
}

/** @param {number} latencyMs */
export function installWork(latencyMs) {
  delayFetch(latencyMs);
  delayRequests(latencyMs);
  expectReplies();
  expectBuiltIns();
}
