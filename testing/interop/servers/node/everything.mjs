// Runs server-everything. Its arguments are the mode words in the README.
import { Server } from "node:http";
import { announceUrl, mode } from "./common.mjs";

// It listens on every interface and has no setting for that, yet one of its tools returns its environment.
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => announceUrl(this));
};

const transport = mode.has("stdio") ? "stdio" : "streamableHttp";
await import(`@modelcontextprotocol/server-everything/dist/transports/${transport}.js`);
