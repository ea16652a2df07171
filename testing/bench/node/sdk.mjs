// The official TypeScript SDK.

import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { serve } from "./driver.mjs";

/** @typedef {import("./driver.mjs").Job} Job */

/**
 * What each URL answered to its first client, so that later ones connect with no request.
 * @type {Map<string, import("@modelcontextprotocol/client").DiscoverResult>}
 */
const discovered = new Map();

/** @param {Job} job */
async function transport({ server, caFile, http2 }) {
  if ("command" in server) {
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    return new StdioClientTransport({ ...server, maxBufferSize: 128 << 20 });
  }
  if (!caFile) return new StreamableHTTPClientTransport(new URL(server.url));
  // Node's own fetch takes no certificate authority.
  const { Agent, fetch } = await import("undici");
  const dispatcher = new Agent({ allowH2: http2, connect: { ca: readFileSync(caFile) } });
  return new StreamableHTTPClientTransport(
    new URL(server.url),
    /** @type {any} */ ({ fetch, requestInit: { dispatcher } }),
  );
}

await serve(async (job) => {
  const mode = job.modern ? { pin: "2026-07-28" } : "legacy";
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode } });
  const url = "url" in job.server ? job.server.url : "";
  const discover = discovered.get(url);
  await client.connect(await transport(job), discover && { prior: { kind: "modern", discover } });
  const found = client.getDiscoverResult();
  if (url && found) discovered.set(url, found);

  let length = 0;
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
    length += params.uri.length;
  });
  /** @type {Record<string, () => Promise<void>>} */
  const operations = {
    tools: async () => job.checkTools((await client.listTools()).tools),
    async progress() {
      let events = 0;
      await client.callTool(job.call, { onprogress: () => void events++ });
      job.checkCount(events);
    },
    async listen() {
      length = 0;
      await (await client.listen({ resourceSubscriptions: job.uris })).closed;
      job.checkCount(length);
    },
  };
  const call = async () => job.checkResult(await client.callTool(job.call));
  return { perform: operations[job.operation] ?? call, close: () => client.close() };
});
