// Loads the native addon, and declares what src/ exports.

/**
 * @typedef {{ readonly native: unique symbol }} Handle A client or a group, in the core.
 *
 * @typedef {(id: number, handle: Handle, operation: string, params: string, options?: string) => string | null} Start
 * @typedef {(id: number, kind: number | string, json: string) => void} OnEvent
 * @typedef {(level: import("../types/index.js").LogLevel, message: string) => void} OnLog
 *
 * @typedef {object} Calls
 * @property {() => Start} starter
 * @property {() => void} drain
 * @property {(id: number) => void} cancel
 * @property {(id: number, answer: string) => void} answer
 * @property {(onLog: OnLog | null) => void} sendLogTo
 * @property {() => void} flushLog
 *
 * @typedef {object} Addon
 * @property {new (onEvent: OnEvent, wake: () => void, hasLibuv: boolean) => Calls} Calls
 * @property {(config: string) => Handle | string} client
 * @property {(config: string) => Handle | string} group
 * @property {(group: Handle, name: string) => Handle | string} member
 * @property {(handle: Handle) => string} describe
 * @property {(handle: Handle, subscription: number) => void} unlisten
 * @property {(what: string) => string} tooDeep
 * @property {(level: string) => void} captureLog
 * @property {() => void} shutdown
 * @property {() => string} version
 */

/** @returns {Addon} */
function load() {
  const platform = `${process.platform}-${process.arch}`;
  const failures = [];
  // Trying both is quicker than asking Node which C library it has.
  for (const name of process.platform === "linux" ? [platform, `${platform}-musl`] : [platform]) {
    try {
      return require(`../addons/${name}.node`);
    } catch (error) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code !== "MODULE_NOT_FOUND") failures.push(` (${message})`);
    }
  }
  throw new Error(
    `This copy of mcpdual has no addon that loads on ${platform}${failures.join("")}. To build one, install Rust and ` +
      "run `npm install git+file://<a clone of mcpdual>` in your project, or `node bindings/node/build.mjs` in the clone.",
  );
}

const addon = load();

// On Unix the core has an exit hook of its own.
if (process.platform === "win32" && require("node:worker_threads").isMainThread) process.on("exit", addon.shutdown);

module.exports = { addon };
