const { addon } = require("./lib/addon.js");
const { Client, probe, resume } = require("./lib/client.js");
const { McpError } = require("./lib/error.js");
const { setLogger } = require("./lib/log.js");

/** @type {typeof import("./types/index.js")} */
const mcpdual = { Client, McpError, probe, resume, setLogger, version: addon.version() };
module.exports = mcpdual;
