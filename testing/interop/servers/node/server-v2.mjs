// A server on the TypeScript SDK 2.x. Its arguments are the mode words in the README.
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, inputRequired, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { add, count, echo, greet, greeting, identity, item, mode, serveHttp, textResult } from "./common.mjs";

const GREETING = "interop://greeting";
const orderForm = {
  message: "What would you like?",
  requestedSchema: {
    type: "object",
    properties: { drink: { type: "string" }, size: { type: "string", default: "medium" } },
    required: ["drink"],
  },
};

function order(context) {
  const answer = context.mcpReq.inputResponses?.order;
  if (!answer) return inputRequired({ inputRequests: { order: inputRequired.elicit(orderForm) } });
  if (answer.action !== "accept") return textResult(`No order: ${answer.action}`);
  return textResult(`One ${answer.content.size} ${answer.content.drink}`);
}

async function wait({ marker }, { mcpReq: { signal } }) {
  if (!signal.aborted) await once(signal, "abort");
  await writeFile(marker, "cancelled");
  return textResult("Cancelled");
}

function createServer() {
  const server = new McpServer(identity, { capabilities: { resources: { subscribe: true } } });
  server.registerTool("echo", { inputSchema: z.object({ text: z.string() }) }, echo);
  server.registerTool("add", { inputSchema: z.object({ a: z.int(), b: z.int() }) }, add);
  server.registerTool("count", { inputSchema: z.object({ steps: z.int() }) }, ({ steps }, { mcpReq }) =>
    count(steps, mcpReq._meta?.progressToken, mcpReq.notify),
  );
  server.registerTool("order", {}, order);
  server.registerTool("wait", { inputSchema: z.object({ marker: z.string() }) }, wait);
  server.registerResource("greeting", GREETING, {}, greeting);
  server.registerResource("item", new ResourceTemplate("interop://items/{id}", { list: undefined }), {}, item);
  server.registerPrompt("greet", { argsSchema: z.object({ name: z.string() }) }, greet);
  return server;
}

// Changes are reported all the time, so that a listener needs no second request.
const repeat = (announce) => setInterval(announce, 100).unref();
const legacy = mode.has("modern-only") ? "reject" : undefined;

function createStdioServer({ era }) {
  const server = createServer();
  if (era === "modern") {
    repeat(async () => {
      if (!server.isConnected()) return;
      server.sendToolListChanged();
      await server.server.sendResourceUpdated({ uri: GREETING });
    });
  }
  return server;
}

if (mode.has("stdio")) {
  serveStdio(createStdioServer, { legacy });
} else {
  const handler = createMcpHandler(createServer, { legacy, responseMode: mode.has("json") ? "json" : "sse" });
  repeat(() => {
    handler.notify.toolsChanged();
    handler.notify.resourceUpdated(GREETING);
  });
  serveHttp(toNodeHandler(handler));
}
