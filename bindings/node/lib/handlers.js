// Takes the user's functions out of the options. The core gets `true` for each, and asks for it by topic.

/** @import { Handlers } from "./calls.js" */

const { McpError } = require("./error.js");

/** @param {unknown} value @param {string} option @returns {((...args: any[]) => any) | undefined} */
function checkedFunction(value, option) {
  if (value == null) return undefined;
  if (typeof value === "function") return /** @type {any} */ (value);
  throw new McpError("config", `the option ${option} must be a function`);
}

/**
 * The core's own name for a handler is an easy slip, and would otherwise replace our flag or be replaced by it.
 * @param {Record<string, unknown>} options
 * @param {string[]} names
 */
function refuseMisspelt(options, ...names) {
  const name = names.find((name) => options[name] !== undefined);
  if (name) throw new McpError("config", `there is no option called "${name}": write ${name.toLowerCase()}`);
}

/** @param {Record<string, any>} options @returns {{ plain: Record<string, any>, handlers: Handlers | undefined }} */
function splitHandlers({ onelicitation, oninput, ...plain }) {
  refuseMisspelt(plain, "onElicitation", "onInput");
  /** @type {Handlers} */
  const handlers = {};
  if (checkedFunction(onelicitation, "onelicitation")) handlers.elicitation = onelicitation;
  if (checkedFunction(oninput, "oninput")) {
    plain.onInput = true;
    handlers.input = async (...args) => ({ value: optionalText(await oninput(...args), "oninput") });
  }
  // The core refuses any other kind of value.
  if (Object.prototype.toString.call(plain.auth) === "[object Object]") plain.auth = splitAuth(plain.auth, handlers);
  return { plain, handlers: Object.keys(handlers).length > 0 ? handlers : undefined };
}

/** @param {Record<string, any>} auth @param {Handlers} handlers Gets the functions. */
function splitAuth({ tokenCallback, onauthorize, store, ...plain }, handlers) {
  refuseMisspelt(plain, "onAuthorize");
  // As from a variable that is not set. What is left would mean OAuth, and hide the cause.
  if (
    "token" in plain &&
    !tokenCallback &&
    !onauthorize &&
    !store &&
    Object.values(plain).every((value) => value == null)
  ) {
    throw new McpError("config", "the option auth has a token with no value");
  }
  if (checkedFunction(tokenCallback, "tokenCallback")) {
    plain.tokenCallback = true;
    handlers.token = async (...args) => {
      const supplied = await tokenCallback(...args);
      return typeof supplied === "string"
        ? { token: supplied }
        : { token: supplied?.token, expiresInMs: supplied?.expiresInMs };
    };
  }
  if (checkedFunction(onauthorize, "onauthorize")) {
    plain.onAuthorize = true;
    handlers.authorize = async (...args) => {
      const returned = await onauthorize(...args);
      // An arrow function that shows the URL may well return something else, such as a child process.
      return { redirect: typeof returned === "string" || returned instanceof URL ? returned : null };
    };
  }
  if (store != null) {
    if (typeof store.load !== "function" || typeof store.save !== "function") {
      throw new McpError("config", "the option store must have the methods load and save");
    }
    plain.store = true;
    handlers.loadLogin = async ({ key }) => ({ value: optionalText(await store.load(key), "the store's load") });
    handlers.saveLogin = async ({ key, value }) => void (await store.save(key, value ?? null));
  }
  return plain;
}

/** The core would take anything else for no value. @param {unknown} value @param {string} source */
function optionalText(value, source) {
  if (value == null || typeof value === "string") return value;
  throw new McpError("config", `${source} must return a string, or nothing`);
}

module.exports = { checkedFunction, splitHandlers };
