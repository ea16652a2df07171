// Hostile servers, against a client under a 1 GiB cap. A soak leaves the limits on size at their defaults.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "mcpdual";
import { http, isSoak, linuxOnly, output, program, stdio } from "./helpers.mjs";

const sizes = isSoak ? {} : { maxMessageBytes: 1 << 20, maxPages: 50 };
const [floodMs, events] = isSoak ? [5000, 200_000] : [300, 3000];

/** Prints how each case ended, what another client then got, and the peak of memory. */
async function main({ Client, setLogger }, cases, events) {
  const echo = async (client, text = "hi", options = {}) =>
    (await client.callTool({ name: "echo", arguments: { text } }, options)).content[0].text;
  const uses = {
    list: (client) => client.listTools(),
    progress: (client) => echo(client, "hi", { onprogress() {} }),
    deaf: (client) => echo(client, "x".repeat(8 << 20)),
    async unread(client) {
      const subscription = await client.listen({ toolsListChanged: true });
      await client.callTool({ name: "notify", arguments: { count: events, only: "tools" } });
      await client.callTool({ name: "break_streams", arguments: { graceful: true } });
      let read = 0;
      for await (const { missed } of subscription) if (missed || ++read === events) return "all, or told of a loss";
    },
  };

  setLogger(() => {}, "debug");
  const endings = {};
  for (const { name, target, options } of cases) {
    const client = new Client(target, options);
    endings[name] = await (uses[name] ?? echo)(client).catch((error) => error.kind ?? error.message);
    await client.close();
  }
  console.log(JSON.stringify({ endings, peakMiB: process.resourceUsage().maxRSS >> 10 }));
}

const timed = { timeout: floodMs, maxTimeout: floodMs };
/** Each case's options and ending. The last two have a sane server. */
const everywhere = {
  endless: [sizes, "limit"],
  list: [sizes, "limit"],
  nesting: [{}, "limit"],
  notifications: [timed, "timeout"],
  progress: [timed, "timeout"],
  drip: [{ timeout: 1200 }, "timeout"],
  deaf: [{ ...timed, protocolVersion: "2026-07-28" }, "timeout"],
  unread: [{}, "all, or told of a loss"],
  afterwards: [{}, "hi"],
};
const overHttp = { bomb: [sizes, "limit"], ...everywhere };

for (const [transport, start, table] of [
  ["stdio", (_, ...flags) => stdio("modern", ...flags), { stderr: [{}, "hi"], ...everywhere }],
  ["http with JSON", (t, ...flags) => http(t, "modern", ...flags), overHttp],
  ["http with SSE", (t, ...flags) => http(t, "modern", "--sse", ...flags), overHttp],
]) {
  test(`hostile servers do no harm over ${transport}`, linuxOnly, async (t) => {
    const [cases, expected] = [[], {}];
    for (const [name, [options, ending]] of Object.entries(table)) {
      const flags = ["unread", "afterwards"].includes(name) ? [] : ["--hostile", name];
      cases.push({ name, options, target: await start(t, ...flags) });
      expected[name] = ending;
    }
    // V8 reserves more addresses than that, so the cap is on writable memory.
    const { endings, peakMiB } = JSON.parse(await output(program(main, cases, events), { setup: "ulimit -d 1048576" }));
    t.diagnostic(`peak ${peakMiB} MiB`);
    assert.deepEqual(endings, expected);
  });
}

test("a result that no string can hold says that the tool may have run", { skip: !isSoak }, async (t) => {
  const client = new Client(stdio("modern"), { maxMessageBytes: 1 << 30 });
  t.after(() => client.close());
  const call = client.callTool({ name: "big", arguments: { bytes: 1 << 29 } });
  await assert.rejects(call, { kind: "limit", message: /string in Node/, outcomeUnknown: true });
});
