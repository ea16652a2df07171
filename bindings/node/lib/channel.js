// A handle in the core with the user's handlers for it. Here arguments and options become JSON.

/** @import { Handle } from "./addon.js" */
/** @import { Handlers, Hooks } from "./calls.js" */

const { start } = require("./calls.js");
const { errorFrom } = require("./error.js");
const { checkedFunction } = require("./handlers.js");
const { stringify } = require("./json.js");
const { checkedOptions, optionsJson } = require("./options.js");

class Channel {
  /** @type {Hooks} For a call with no options of its own. */
  #hooks;
  #options;

  /** @param {Handle | string} opened A handle, or the JSON of an error. @param {Handlers | undefined} handlers */
  constructor(opened, handlers) {
    if (typeof opened === "string") throw errorFrom(JSON.parse(opened));
    this.handle = opened;
    this.handlers = handlers;
    this.#hooks = { handlers };
    this.#options = handlers?.elicitation ? '{"elicitation":true}' : "";
  }

  /**
   * Never throws: a mistake in the arguments is a rejection like any other.
   * @param {string} operation
   * @param {unknown} [params]
   * @param {unknown} [options]
   * @returns {Promise<any>}
   */
  run(operation, params, options) {
    try {
      const json = params == null ? "" : stringify(params, "params");
      if (options == null) return start(this.handle, operation, json, this.#options, this.#hooks);

      const { signal, onprogress, ...rest } = checkedOptions(options);
      const { handlers } = this;
      rest.progress = checkedFunction(onprogress, "onprogress") && true;
      rest.elicitation = handlers?.elicitation && true;
      return start(this.handle, operation, json, optionsJson(rest), { signal, onprogress, handlers });
    } catch (error) {
      return Promise.reject(error);
    }
  }
}

exports.Channel = Channel;
