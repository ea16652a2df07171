const { addon } = require("./lib/addon.js");
const { Client, probe, resume } = require("./lib/client.js");
const { McpError } = require("./lib/error.js");
const { ClientMethods, GroupMethods, SharedMethods } = require("./lib/generated/methods.js");
const { Group } = require("./lib/group.js");
const { setLogger } = require("./lib/log.js");
const { Operations } = require("./lib/operations.js");
const { Subscription } = require("./lib/subscription.js");
const { refuseSurplusIn, rejectingSurplus, throwingOnSurplus } = require("./lib/surplus.js");

for (const type of [Operations, SharedMethods, ClientMethods, GroupMethods, Client, Subscription])
  refuseSurplusIn(type);
refuseSurplusIn(Group, ["client"]);

/** @type {typeof import("./types/index.js")} */
const mcpdual = {
  Client,
  Group,
  McpError,
  probe: rejectingSurplus(probe),
  resume: throwingOnSurplus(resume),
  setLogger: throwingOnSurplus(setLogger),
  version: addon.version(),
};
module.exports = mcpdual;
