// The calls in flight on this event loop, and the events that the core has for them.

/** @import { Calls, Handle } from "./addon.js" */
/** @import { HandlerContext, Progress } from "../types/index.js" */

const { AsyncResource } = require("node:async_hooks");
const { addon } = require("./addon.js");
const { McpError, errorFrom } = require("./error.js");
const { AUTH_TOPICS } = require("./generated/topics.js");
const { parse, stringify } = require("./json.js");
const { checkSignal, watch } = require("./signals.js");

// The kinds of event, as in src/calls.rs. A question's kind is its topic.
const RESULT = 0;
const FAILURE = 1;
const PROGRESS = 2;

/**
 * @typedef {Record<string, (question: any, context: HandlerContext) => unknown>} Handlers By topic.
 *
 * @typedef {object} Hooks The caller's own code around one call.
 * @property {AbortSignal | undefined} [signal]
 * @property {((progress: Progress) => unknown) | undefined} [onprogress]
 * @property {Handlers | undefined} [handlers]
 */

/** Bun and Deno only imitate libuv, and Bun aborts at what it lacks. Electron turns libuv's loop from another. */
const hasLibuv = !["bun", "deno", "electron"].some((host) => host in process.versions);

/** @type {Map<number, Call>} */
const pending = new Map();
/** @type {Calls} */
const queue = new addon.Calls(deliver, () => queue.drain(), hasLibuv);
const startInCore = queue.starter();
let lastId = 0;

/**
 * @param {Handle} handle
 * @param {string} operation
 * @param {string} params
 * @param {string} options
 * @param {Hooks} hooks
 * @returns {Promise<any>}
 */
function start(handle, operation, params, options, hooks) {
  if (hooks.signal != null) checkSignal(hooks.signal);
  const id = ++lastId;
  // Most calls have no options, and even an empty string costs time to pass.
  const refusal = options
    ? startInCore(id, handle, operation, params, options)
    : startInCore(id, handle, operation, params);
  if (refusal) throw errorFrom(JSON.parse(refusal));
  return new Promise((resolve) => pending.set(id, new Call(id, resolve, hooks)));
}

/** @param {number} id @param {number | string} kind @param {string} json */
function deliver(id, kind, json) {
  pending.get(id)?.take(kind, json);
}

/** @param {AbortSignal} signal @param {number} id */
function cancelOnAbort(signal, id) {
  return watch(signal, () => queue.cancel(id));
}

/**
 * Makes the error once the caller's promise follows this one, so that its stack shows the functions that await it.
 * @param {any} failure
 */
async function rejection(failure) {
  await null;
  await null;
  throw errorFrom(failure);
}

/** The methods that every call runs hold no closure over their variables, since V8 would allocate for it each time. */
class Call {
  #id;
  #resolve;
  #hooks;
  #unwatch;
  /** Gives handlers their own caller's AsyncLocalStorage. */
  #scope;
  /** @type {AbortController | undefined} Tells a handler that its answer is no longer wanted. */
  #asking;
  /** @type {{ error: unknown } | undefined} What a handler threw. */
  #thrown;
  /** @type {unknown} What an authorization handler threw. */
  #authCause;

  /** @param {number} id @param {(outcome: unknown) => void} resolve @param {Hooks} hooks */
  constructor(id, resolve, hooks) {
    this.#id = id;
    this.#resolve = resolve;
    this.#hooks = hooks;
    this.#unwatch = hooks.signal && cancelOnAbort(hooks.signal, id);
    this.#scope = hooks.onprogress || hooks.handlers ? new AsyncResource("mcpdual") : undefined;
  }

  /** Never throws, since the rest of the batch belongs to other calls. @param {number | string} kind @param {string} json */
  take(kind, json) {
    if (kind === RESULT || kind === FAILURE) this.#end(kind, json);
    else if (!this.#thrown && !this.#hooks.signal?.aborted) this.#runHandler(kind, json);
  }

  /** @param {number | string} kind @param {string} json */
  #runHandler(kind, json) {
    const handle = () => (kind === PROGRESS ? this.#report(json) : this.#ask(String(kind), json));
    this.#scope?.runInAsyncScope(handle).catch((error) => {
      this.#thrown ??= { error };
      queue.cancel(this.#id);
    });
  }

  /** @param {string} json */
  async #report(json) {
    let returned;
    try {
      returned = this.#hooks.onprogress?.(parse(json));
    } catch (error) {
      // Noted at once, because the result may be next in this batch.
      this.#thrown = { error };
      throw error;
    }
    return returned;
  }

  /** @param {string} topic @param {string} json */
  async #ask(topic, json) {
    const handler = this.#hooks.handlers?.[topic];
    if (!handler) throw new McpError("config", `the client has no handler for ${topic}`);
    this.#asking = new AbortController();
    let answer;
    try {
      answer = stringify((await handler(parse(json), { signal: this.#asking.signal })) ?? null, "answer");
    } catch (error) {
      if (!AUTH_TOPICS.includes(topic)) throw error;
      this.#authCause = error;
      answer = JSON.stringify({ error: error instanceof Error ? error.message : String(error) });
    }
    this.#asking = undefined;
    queue.answer(this.#id, answer);
  }

  /** @param {number} kind @param {string} json */
  #end(kind, json) {
    pending.delete(this.#id);
    this.#unwatch?.();
    this.#asking?.abort();
    try {
      if (this.#thrown) throw this.#thrown.error;
      const outcome = parse(json);
      if (kind === RESULT) return this.#resolve(outcome);
      if (outcome.kind === "cancelled") outcome.cause = this.#hooks.signal?.reason;
      if (outcome.kind === "auth") outcome.cause = this.#authCause;
      this.#resolve(rejection(outcome));
    } catch (error) {
      this.#resolve(Promise.reject(error));
    }
  }
}

module.exports = { queue, start };
