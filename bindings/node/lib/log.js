// Hands the core's log to the user's function.

/** @import { Logger, LogLevel } from "../types/index.js" */

const { addon } = require("./addon.js");
const { queue } = require("./calls.js");
const { McpError } = require("./error.js");

const LEVELS = ["error", "warn", "info", "debug"];
/** Records also come while no call ends, as when a slow server writes to stderr. */
const INTERVAL_MS = 200;

/** @type {NodeJS.Timeout | undefined} */
let timer;

/** @param {Logger | null} logger @param {LogLevel} [level] */
function setLogger(logger, level) {
  level ??= "info";
  if (logger != null && typeof logger !== "function") {
    throw new McpError("config", "the logger must be a function, or null for none");
  }
  if (!LEVELS.includes(level)) throw new McpError("config", `the log level must be one of ${LEVELS.join(", ")}`);
  queue.flushLog();
  clearInterval(timer);
  timer = logger ? setInterval(() => queue.flushLog(), INTERVAL_MS).unref() : undefined;
  // Each record in a task of its own, so that a logger which throws costs no other record and no call.
  queue.sendLogTo(logger ? (level, message) => queueMicrotask(() => logger(level, message)) : null);
  addon.captureLog(logger ? level : "off");
}

if (/(^|,)mcpdual(,|$)/i.test(process.env.NODE_DEBUG ?? "")) {
  const write = require("node:util").debuglog("mcpdual");
  setLogger((level, message) => write("%s: %s", level, message), "debug");
}

module.exports = { setLogger };
