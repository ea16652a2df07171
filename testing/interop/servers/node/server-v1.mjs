// A server on the TypeScript SDK 1.x. Its arguments are the mode words in the README.
import { randomUUID } from "node:crypto";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { add, count, echo, greet, greeting, identity, item, mode, serveHttp } from "./common.mjs";

const waiting = [];

/** Answers once that many calls are waiting. */
async function meet({ text, parties }) {
  await new Promise((release) => {
    if (waiting.push(release) === parties) while (waiting.length > 0) waiting.shift()();
  });
  return echo({ text });
}

function createServer() {
  const server = new McpServer(identity);
  server.tool("echo", { text: z.string() }, echo);
  server.tool("add", { a: z.number().int(), b: z.number().int() }, add);
  server.tool("count", { steps: z.number().int() }, ({ steps }, extra) =>
    count(steps, extra._meta?.progressToken, extra.sendNotification),
  );
  server.tool("meet", { text: z.string(), parties: z.number().int() }, meet);
  server.resource("greeting", "interop://greeting", greeting);
  server.resource("item", new ResourceTemplate("interop://items/{id}", { list: undefined }), item);
  server.prompt("greet", { name: z.string() }, greet);
  return server;
}

// This SDK leaves the routing of sessions to the application.
const sessions = new Map();

async function openTransport() {
  const transport = new StreamableHTTPServerTransport({
    enableJsonResponse: mode.has("json"),
    sessionIdGenerator: mode.has("stateless") ? undefined : randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  transport.onclose = () => sessions.delete(transport.sessionId);
  await createServer().connect(transport);
  return transport;
}

if (mode.has("stdio")) {
  await createServer().connect(new StdioServerTransport());
} else {
  serveHttp(async (request, response) => {
    const id = request.headers["mcp-session-id"];
    const transport = id === undefined ? await openTransport() : sessions.get(id);
    if (transport) await transport.handleRequest(request, response);
    else response.writeHead(404).end();
  });
}
