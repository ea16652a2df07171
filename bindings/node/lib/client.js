/** @import * as api from "../types/index.js" */

const { addon } = require("./addon.js");
const { Channel } = require("./channel.js");
const { McpError } = require("./error.js");
const { ClientMethods } = require("./generated/methods.js");
const { connected } = require("./operations.js");
const { checkedOptions, settings } = require("./options.js");
const { Subscription } = require("./subscription.js");
const { checkCount } = require("./surplus.js");

/** @implements {api.Client} */
class Client extends ClientMethods {
  #channel;

  /** @param {api.Target | Channel} target @param {api.ClientOptions} [options] @param {undefined[]} surplus */
  constructor(target, options, ...surplus) {
    checkCount("new Client", 2, [target, options, ...surplus]);
    const channel = target instanceof Channel ? target : open(target, options);
    super(channel);
    this.#channel = channel;
  }

  /** @param {api.Target} target @param {api.ClientOptions & api.Abortable} [options] */
  static connect(target, options) {
    return connected((rest) => new Client(target, rest), options);
  }

  #describe() {
    return JSON.parse(addon.describe(this.#channel.handle));
  }

  /** @returns {api.Era | null} */
  get era() {
    return this.#describe().era;
  }

  /** @returns {string | null} */
  get protocolVersion() {
    return this.#describe().protocolVersion;
  }

  /** @returns {string | null} */
  get legacySessionId() {
    return this.#describe().legacySessionId;
  }

  /** @param {api.RawRequest} request @param {api.CallOptions} [options] */
  request(request, options) {
    return this.#channel.run("request", request, options);
  }

  /** @param {api.Filter} filter @param {api.CallOptions} [options] */
  async listen(filter, options) {
    return new Subscription(this.#channel, await this.#channel.run("listen", filter, options), options?.signal);
  }

  /** @param {string | URL} redirect @param {api.CallOptions} [options] */
  async finishLogin(redirect, options) {
    // Without one, the core would wait on loopback.
    if (typeof redirect !== "string" && !(redirect instanceof URL)) {
      throw new McpError("config", "finishLogin needs the URL that the browser was redirected to");
    }
    return this.#channel.run("finishLogin", { redirect }, options);
  }

  /** @param {api.CallOptions} [options] */
  waitForLogin(options) {
    return this.#channel.run("finishLogin", null, options);
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    const { target, era, protocolVersion } = this.#describe();
    return `Client ${inspect({ target, era, protocolVersion }, options)}`;
  }
}

/** @param {api.Target} target @param {unknown} options */
function open(target, options) {
  const place = typeof target === "string" || target instanceof URL ? { url: target } : { ...target };
  const { json, handlers } = settings(place, options);
  if (handlers?.input) throw new McpError("config", "the option oninput is for a group: give a client its inputs");
  return new Channel(addon.client(json), handlers);
}

/** @type {typeof api.probe} */
async function probe(target, options) {
  const { signal, ...rest } = checkedOptions(options);
  const channel = open(target, rest);
  try {
    return await channel.run("probe", null, { signal });
  } finally {
    await channel.run("close");
  }
}

/** @type {typeof api.resume} */
function resume(params, round, inputResponses) {
  if (round?.resultType !== "input_required") {
    throw new McpError("config", "resume needs a result whose resultType is input_required");
  }
  return { ...params, inputRequests: round.inputRequests, requestState: round.requestState, inputResponses };
}

module.exports = { Client, probe, resume };
