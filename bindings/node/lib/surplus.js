// JavaScript drops an argument that a function has no parameter for, and with it a caller's timeout or signal.
// What these functions return refuses such an argument instead, unless it is `undefined`. They go by a function's
// `length`, which stops at a parameter that has a default.

const { McpError } = require("./error.js");

/** @typedef {(...given: any[]) => any} AnyFunction */

/** @param {string} name @param {number} most @param {ArrayLike<unknown>} given */
function checkCount(name, most, given) {
  for (let at = most; at < given.length; at++) {
    if (given[at] !== undefined) throw new McpError("config", `${name} takes no argument number ${at + 1}`);
  }
}

/** @template {AnyFunction} F @param {F} original @param {AnyFunction} checked @returns {F} */
function inPlaceOf(original, checked) {
  const { name, length } = original;
  return /** @type {F} */ (Object.defineProperties(checked, { name: { value: name }, length: { value: length } }));
}

/** @template {AnyFunction} F @param {F} original Returns at once, so a mistake is thrown. */
function throwingOnSurplus(original) {
  const { name, length } = original;
  /** @this {unknown} @param {unknown[]} given */
  function checked(...given) {
    checkCount(name, length, given);
    return original.apply(this, given);
  }
  return inPlaceOf(original, checked);
}

/** @template {AnyFunction} F @param {F} original Returns a promise, so a mistake is a rejection. */
function rejectingSurplus(original) {
  const { name, length } = original;
  /** @this {unknown} @param {unknown[]} given */
  function checked(...given) {
    try {
      checkCount(name, length, given);
    } catch (error) {
      return Promise.reject(error);
    }
    return original.apply(this, given);
  }
  return inPlaceOf(original, checked);
}

/**
 * Makes each of a class's own methods refuse surplus arguments, static ones too.
 * @param {{ prototype: object }} type
 * @param {string[]} [synchronous] The methods that return no promise.
 */
function refuseSurplusIn(type, synchronous = []) {
  for (const holder of [type, type.prototype]) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (typeof value !== "function" || name === "constructor") continue;
      const checked = synchronous.includes(name) ? throwingOnSurplus(value) : rejectingSurplus(value);
      Object.defineProperty(holder, name, { value: checked });
    }
  }
}

module.exports = { checkCount, refuseSurplusIn, rejectingSurplus, throwingOnSurplus };
