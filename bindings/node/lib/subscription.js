/** @import { Channel } from "./channel.js" */
/** @import * as api from "../types/index.js" */

const { addon } = require("./addon.js");
const { watch } = require("./signals.js");

/** @type {FinalizationRegistry<() => void>} */
const abandoned = new FinalizationRegistry((end) => end());

/** @implements {api.Subscription} */
class Subscription {
  #channel;
  #id;
  #signal;
  #end;

  /**
   * @param {Channel} channel
   * @param {{ subscription: number, notifications: api.Filter }} acknowledgement
   * @param {AbortSignal | undefined} signal
   */
  constructor(channel, { subscription, notifications }, signal) {
    this.notifications = notifications;
    this.#channel = channel;
    this.#id = subscription;
    this.#signal = signal;
    this.#end = ending(channel, subscription, signal);
    abandoned.register(this, this.#end, this);
  }

  /** @returns {AsyncGenerator<api.Notification, void>} */
  async *[Symbol.asyncIterator]() {
    const [params, options] = [{ subscription: this.#id }, this.#signal && { signal: this.#signal }];
    try {
      for (;;) {
        const event = await this.#channel.run("nextEvent", params, options);
        if (!event.done) yield event;
        // An abort ends the stream too, and may be seen that way first. The next turn then throws.
        else if (!this.#signal?.aborted) return;
      }
    } finally {
      await this.close();
    }
  }

  async close() {
    abandoned.unregister(this);
    this.#end();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/**
 * The function that ends a subscription. It must not refer to the `Subscription`, which could then never be collected.
 * @param {Channel} channel
 * @param {number} id
 * @param {AbortSignal | undefined} signal
 */
function ending({ handle }, id, signal) {
  const unwatch = signal && watch(signal, end);
  function end() {
    unwatch?.();
    addon.unlisten(handle, id);
  }
  if (signal?.aborted) end();
  return end;
}

module.exports = { Subscription };
