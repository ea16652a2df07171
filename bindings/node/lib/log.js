// Hands the core's log to the user's function.

/** @import { Logger, LogLevel } from "../types/index.js" */

const { addon } = require("./addon.js");
const { McpError } = require("./error.js");

const LEVELS = ["error", "warn", "info", "debug"];
/** Records also come while no call ends, as when a slow server writes to stderr. */
const INTERVAL_MS = 200;

/** @type {{ logger: Logger, timer: NodeJS.Timeout } | undefined} */
let current;

/** @param {Logger | null} logger @param {LogLevel} [level] */
function setLogger(logger, level) {
  level ??= "info";
  if (logger != null && typeof logger !== "function") {
    throw new McpError("config", "the logger must be a function, or null for none");
  }
  if (!LEVELS.includes(level)) throw new McpError("config", `the log level must be one of ${LEVELS.join(", ")}`);
  flushLog();
  clearInterval(current?.timer);
  current = logger ? { logger, timer: setInterval(flushLog, INTERVAL_MS).unref() } : undefined;
  addon.captureLog(logger ? level : "off");
}

function flushLog() {
  if (!current) return;
  const { logger } = current;
  // Each in a task of its own, so that a logger which throws costs no other record and no call.
  for (const [level, message] of addon.takeLog()) queueMicrotask(() => logger(level, message));
}

if (/(^|,)mcpdual(,|$)/i.test(process.env.NODE_DEBUG ?? "")) {
  const write = require("node:util").debuglog("mcpdual");
  setLogger((level, message) => write("%s: %s", level, message), "debug");
}

module.exports = { flushLog, setLogger };
