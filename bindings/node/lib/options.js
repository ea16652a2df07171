// Splits options into JSON for the core, and the functions that stay here.

/** @import { Handlers } from "./calls.js" */

const { McpError } = require("./error.js");
const { splitHandlers } = require("./handlers.js");
const { stringify } = require("./json.js");

/** @param {unknown} options @returns {Record<string, any>} */
function checkedOptions(options) {
  if (options == null) return {};
  // The signal itself, given in place of the options, would be ignored without a word.
  if (typeof options === "object" && !Array.isArray(options) && !(options instanceof AbortSignal)) return options;
  throw new McpError("config", "the options must be an object, such as { timeout, signal }");
}

/** @param {Record<string, any>} options */
function optionsJson(options) {
  // A `Headers` or a `Map`. Naming the first would load all of fetch.
  const isCollection = typeof options.headers?.get === "function";
  return stringify(isCollection ? { ...options, headers: Object.fromEntries(options.headers) } : options, "options");
}

/**
 * @param {Record<string, unknown>} target What to reach. It wins over `options`.
 * @param {unknown} options
 * @returns {{ json: string, handlers: Handlers | undefined }}
 */
function settings(target, options) {
  const given = Object.entries(target).filter(([, value]) => value !== undefined);
  const { plain, handlers } = splitHandlers({ ...checkedOptions(options), ...Object.fromEntries(given) });
  if (plain.config instanceof URL) {
    if (plain.config.protocol !== "file:") throw new McpError("config", "a config file's URL must start with file:");
    plain.config = require("node:url").fileURLToPath(plain.config);
  }
  return { json: optionsJson(plain), handlers };
}

module.exports = { checkedOptions, optionsJson, settings };
