const { addon } = require("./lib/addon.js");
const { Client, probe, resume } = require("./lib/client.js");
const { McpError } = require("./lib/error.js");
const { Group } = require("./lib/group.js");
const { setLogger } = require("./lib/log.js");

/** @type {typeof import("./types/index.js")} */
const mcpdual = { Client, Group, McpError, probe, resume, setLogger, version: addon.version() };
module.exports = mcpdual;
