/** @import * as api from "../types/index.js" */

const { addon } = require("./addon.js");
const { Channel } = require("./channel.js");
const { Client } = require("./client.js");
const { McpError } = require("./error.js");
const { GroupMethods } = require("./generated/methods.js");
const { connected } = require("./operations.js");
const { settings } = require("./options.js");
const { checkCount } = require("./surplus.js");

/** @implements {api.Group} */
class Group extends GroupMethods {
  #channel;

  /** @param {api.GroupSource} source @param {api.GroupOptions} [options] @param {undefined[]} surplus */
  constructor(source, options, ...surplus) {
    checkCount("new Group", 2, [source, options, ...surplus]);
    const file = typeof source === "string" || source instanceof URL ? { config: source } : { ...source };
    const { json, handlers } = settings(file, options);
    const channel = new Channel(addon.group(json), handlers);
    super(channel);
    this.#channel = channel;
  }

  /** @param {api.GroupSource} source @param {api.GroupOptions & api.Abortable} [options] */
  static connect(source, options) {
    return connected((rest) => new Group(source, rest), options);
  }

  /** @returns {string[]} */
  get servers() {
    return JSON.parse(addon.describe(this.#channel.handle)).servers;
  }

  /** @param {string} server */
  client(server) {
    if (typeof server !== "string") throw new McpError("config", "a server's name must be a string");
    return new Client(new Channel(addon.member(this.#channel.handle, server), this.#channel.handlers));
  }

  /** @param {number} _depth @param {object} options @param {(value: unknown, options: object) => string} inspect */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    return `Group ${inspect({ servers: this.servers }, options)}`;
  }
}

module.exports = { Group };
