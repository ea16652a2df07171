import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { Client, probe, resume, setLogger } from "mcpdual";
import { call, connect, failure, http, script, stats, stdio, text, transports } from "./helpers.mjs";

test("a JSON-RPC error has its code and data", async (t) => {
  const error = { code: -32050, message: "no", data: { why: [1] } };
  const client = await connect(t, stdio("modern", ...script({ on: "tools/call", do: [{ error }] })));
  const thrown = await failure(call(client, "echo"), "protocol");
  assert.deepEqual(JSON.parse(JSON.stringify(thrown)), {
    ...error,
    kind: "protocol",
    message: thrown.message,
    outcomeUnknown: false,
  });
  assert.match(thrown.stack, /^McpError: /);
});

test("an HTTP error has its status and Retry-After", async (t) => {
  const refusal = { http: { status: 429, headers: { "Retry-After": "7" }, body: "slow down" } };
  const client = await connect(t, http(t, "modern", ...script({ on: "tools/call", do: [refusal] })));
  const { status, retryAfterMs } = await failure(call(client, "echo"), "http");
  assert.deepEqual([status, retryAfterMs], [429, 7000]);
});

test("a crash has the exit status and stderr, and the next call restarts the server", async (t) => {
  const client = await connect(t, stdio("modern"));
  const error = await failure(call(client, "crash", { code: 3, text: "out of cheese" }), "connection");
  assert.deepEqual([error.exitStatus, error.stderr.trim(), error.outcomeUnknown], [3, "out of cheese", true]);
  assert.equal(await text(client, "echo", { text: "back" }), "back");
});

test("an error's stack names the function that awaited the call", async (t) => {
  const client = await connect(t, stdio("modern"));
  async function askForNothing() {
    await client.callTool({ name: "missing" });
  }
  assert.match((await failure(askForNothing(), "protocol")).stack, /at async askForNothing/);
});

test("a mistake in an argument is a rejection that names it", async (t) => {
  const target = stdio("modern");
  const client = await connect(t, target);
  const mistakes = [
    [Client.connect(), /url/],
    [Client.connect(7), /url/],
    [Client.connect(target, { legacySesions: true }), /"legacySesions"\. Did you mean legacySessions\?/],
    [Client.connect(target, { timeout: "soon" }), /timeout/],
    [Client.connect(target, { onelicitation: true }), /onelicitation/],
    [probe(target, "fast"), /options/],
    [client.callTool(), /name/],
    [client.callTool("echo"), /object/],
    [client.callTool({ name: "echo" }, { timeuot: 1 }), /timeuot/],
    [client.callTool({ name: "echo" }, { timeout: -1 }), /timeout/],
    [client.callTool({ name: "echo" }, { onprogress: 1 }), /onprogress/],
    [client.callTool({ name: "echo" }, { signal: new AbortController() }), /AbortSignal/],
    [client.callTool({ name: "echo" }, { signal: false }), /AbortSignal/],
    [client.callTool({ name: "echo" }, AbortSignal.abort()), /options/],
    [client.readResource({}), /uri/],
  ];
  await Promise.all(mistakes.map(([promise, message]) => failure(promise, "config", message)));
  await failure(client.request({ method: "ping" }), "unsupported");
  assert.throws(() => new Client({}), { kind: "config" });
  assert.throws(() => resume({}, { resultType: "complete" }, {}), { kind: "config" });
  assert.throws(() => setLogger(console), { kind: "config" });
  assert.throws(() => setLogger(() => {}, "loud"), { kind: "config" });
  assert.deepEqual((await stats(client)).runs, { stats: 1 });
});

for (const [transport, start] of transports) {
  test(`a timeout fails that call alone over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    await failure(call(client, "hang", {}, { timeout: 50 }), "timeout");
    assert.equal(await text(client, "echo", { text: "hi" }), "hi");
  });

  test(`one signal cancels many calls at the server, through one listener, over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const controller = new AbortController();
    const { signal } = controller;
    const calls = Array.from({ length: 20 }, () => failure(call(client, "hang", {}, { signal }), "cancelled"));
    await stats(client, { runs: { hang: 20 } });
    assert.equal(getEventListeners(signal, "abort").length, 1);
    controller.abort("enough");
    for (const error of await Promise.all(calls))
      assert.deepEqual([error.cause, error.outcomeUnknown], ["enough", true]);
    await stats(client, { cancellations: 20 });
    assert.equal(getEventListeners(signal, "abort").length, 0);
  });
}

test("a signal keeps no listener after its calls, however they end", async (t) => {
  const { signal } = new AbortController();
  const client = await connect(t, stdio("modern"), { signal });
  await call(client, "echo", { text: "hi" }, { signal });
  await failure(call(client, "missing", {}, { signal }), "protocol");
  await failure(call(client, 7, {}, { signal }), "config");
  await (await client.listen({ toolsListChanged: true }, { signal })).close();
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("a signal that has already aborted sends nothing", async (t) => {
  const client = await connect(t, stdio("modern"));
  const error = await failure(call(client, "echo", { text: "hi" }, { signal: AbortSignal.abort(1) }), "cancelled");
  assert.deepEqual([error.cause, error.outcomeUnknown, (await stats(client)).runs.echo], [1, false, undefined]);
});

test("a signal cancels connect and probe", async () => {
  const silent = stdio("modern", ...script({ on: "*", do: ["silence"] }));
  await failure(Client.connect(silent, { signal: AbortSignal.timeout(50) }), "cancelled");
  await failure(probe(silent, { signal: AbortSignal.timeout(50) }), "cancelled");
});
