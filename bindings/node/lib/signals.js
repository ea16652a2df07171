// One listener on each AbortSignal, however many calls share it: Node warns of a leak from the eleventh.

const { McpError } = require("./error.js");

/** @type {WeakMap<AbortSignal, { reactions: Set<() => void>, listener: () => void }>} */
const watched = new WeakMap();

/**
 * Throws if the signal has aborted, or is not one.
 * @param {AbortSignal} signal
 */
function checkSignal(signal) {
  if (typeof signal.addEventListener !== "function") {
    throw new McpError("config", "the option signal must be an AbortSignal");
  }
  if (signal.aborted) throw new McpError("cancelled", "the call was cancelled", { cause: signal.reason });
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} reaction Runs when the signal aborts.
 * @returns {() => void} Stops watching.
 */
function watch(signal, reaction) {
  const { reactions, listener } = watched.get(signal) ?? listenTo(signal);
  reactions.add(reaction);
  return () => {
    if (reactions.delete(reaction) && reactions.size === 0) {
      watched.delete(signal);
      signal.removeEventListener("abort", listener);
    }
  };
}

/** @param {AbortSignal} signal */
function listenTo(signal) {
  /** @type {Set<() => void>} */
  const reactions = new Set();
  const listener = () => {
    for (const reaction of reactions) reaction();
  };
  const entry = { reactions, listener };
  watched.set(signal, entry);
  signal.addEventListener("abort", listener);
  return entry;
}

module.exports = { checkSignal, watch };
