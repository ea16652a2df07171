// The operations of both a client and a group that need code of their own. The others are in generated/methods.js.

/** @import { Channel } from "./channel.js" */
/** @import * as api from "../types/index.js" */

const { McpError } = require("./error.js");
const { checkedOptions } = require("./options.js");

class Operations {
  #channel;

  /** @param {Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /** @param {api.CallOptions} [options] */
  async connect(options) {
    await this.#channel.run("connect", null, options);
  }

  async close() {
    await this.#channel.run("close");
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /**
   * @param {api.CallToolParams} params
   * @param {api.CallOptions} [options]
   * @param {api.CallOptions} [laterOptions] Where the official SDK 1.x has them, after a schema for the result.
   */
  callTool(params, options, laterOptions) {
    if (options != null && laterOptions != null) {
      const advice = "mcpdual takes no schema for the result, so pass undefined in its place";
      return Promise.reject(new McpError("config", `callTool takes its options second or third, not both: ${advice}`));
    }
    return this.#channel.run("callTool", params, options ?? laterOptions);
  }
}

/**
 * Makes a client or a group and connects it. If that fails, nothing is left running.
 * @template {Operations} T
 * @param {(options: any) => T} make
 * @param {unknown} options
 */
async function connected(make, options) {
  const { signal, ...rest } = checkedOptions(options);
  const made = make(rest);
  try {
    await made.connect({ signal });
    return made;
  } catch (error) {
    const closing = made.close();
    // A caller who has given up does not wait for a stubborn server.
    if (!signal?.aborted) await closing;
    throw error;
  }
}

module.exports = { Operations, connected };
