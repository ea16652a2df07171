// JSON in both directions, with no value changed on the way.

const { addon } = require("./addon.js");
const { McpError, errorFrom } = require("./error.js");

/** What src/integers.rs puts before the digits of an integer that a number cannot hold. */
const MARK = 0xd800;
/** The core checks the depth. This only spares the stack, so it is well past anything that the core takes. */
const MOST_STEPS = 1000;

/** @param {string} json An object from the addon, which is inside an array if it has marked integers. @returns {any} */
function parse(json) {
  const parsed = JSON.parse(json);
  if (!Array.isArray(parsed)) return parsed;
  // A reviver is several times slower.
  const unvisited = [parsed[0]];
  for (let holder = unvisited.pop(); holder; holder = unvisited.pop()) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const value = holder[key];
      if (typeof value === "object" && value !== null) unvisited.push(value);
      else if (typeof value === "string" && value.codePointAt(0) === MARK) holder[key] = BigInt(value.slice(1));
    }
  }
  return parsed[0];
}

/**
 * Like `JSON.stringify`, but writes a BigInt as an integer, and refuses what that would drop or change.
 * @param {unknown} value
 * @param {string} name What an error calls the value.
 */
function stringify(value, name) {
  if (!hasBigInt(value, name, [])) return JSON.stringify(value);
  const mark = crypto.randomUUID();
  const marked = JSON.stringify(value, function (key, converted) {
    // The holder has the value as it was before any `BigInt.prototype.toJSON`.
    const integer = typeof this[key] === "bigint" ? this[key] : converted;
    return typeof integer === "bigint" ? `${mark}${integer}` : converted;
  });
  return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

/**
 * Checks all of `value` too. This costs far less than a replacer would.
 * @param {any} value
 * @param {string} key The nearest property's name.
 * @param {object[]} outer The objects that it is inside.
 * @returns {boolean}
 */
function hasBigInt(value, key, outer) {
  if (typeof value === "string" || typeof value === "boolean" || value === null || Number.isFinite(value)) return false;
  if (typeof value === "bigint") return true;
  if (typeof value !== "object") {
    throw refusal(key, typeof value === "number" || value === undefined ? String(value) : `a ${typeof value}`);
  }
  if (outer.push(value) > MOST_STEPS) {
    // A cycle is looked for only here, where it must end up, so that other values pay nothing for it.
    if (new Set(outer).size < outer.length) throw refusal(key, "a cycle");
    throw errorFrom(JSON.parse(addon.tooDeep(JSON.stringify(key.slice(0, 80)))));
  }

  let found = false;
  if (typeof value.toJSON === "function" && !ArrayBuffer.isView(value)) {
    if (value instanceof Date && Number.isNaN(value.getTime())) throw refusal(key, "an invalid Date");
    found = hasBigInt(value.toJSON(key), key, outer);
  } else if (Array.isArray(value)) {
    for (const element of value) found = hasBigInt(element, key, outer) || found;
  } else {
    // A Map, a Promise and their like would be written as `{}`.
    const tag = Object.prototype.toString.call(value);
    if (tag !== "[object Object]") throw refusal(key, `an object of type ${tag.slice("[object ".length, -1)}`);
    for (const name of Object.keys(value)) {
      const member = value[name];
      if (member !== undefined) found = hasBigInt(member, name, outer) || found;
    }
  }
  outer.pop();
  return found;
}

/** @param {string} key @param {string} what */
function refusal(key, what) {
  return new McpError("config", `${JSON.stringify(key.slice(0, 80))} holds ${what}, which JSON cannot carry`);
}

module.exports = { parse, stringify };
