import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client, probe } from "mcpdual";
import {
  call,
  connect,
  data,
  failure,
  folder,
  http,
  isRunning,
  recorded,
  script,
  stats,
  stdio,
  text,
  transports,
} from "./helpers.mjs";

const versions = { modern: "2026-07-28", legacy: "2025-11-25" };

for (const [transport, start] of transports) {
  for (const [era, version] of Object.entries(versions)) {
    test(`every operation on a ${era} server over ${transport}`, async (t) => {
      const client = await connect(t, start(t, era, "--page-size", "3"));
      assert.deepEqual([client.era, client.protocolVersion, client.legacySessionId], [era, version, null]);
      assert.ok((await client.discover()).supportedVersions.includes(version));

      const { tools, ...list } = await client.listTools();
      assert.ok(tools.length > 3 && tools.some((tool) => tool.name === "echo"));
      assert.deepEqual([list.resultType, list.ttlMs, list.nextCursor], ["complete", 0, undefined]);
      const result = await call(client, "echo", { text: "hé 😀" });
      assert.deepEqual(result.content, [{ type: "text", text: "hé 😀" }]);
      assert.equal(result.resultType, "complete");
      assert.equal((await call(client, "fail")).isError, true);
      const types = (await call(client, "media")).content.map((block) => block.type);
      assert.deepEqual(types, ["image", "audio", "resource_link", "resource", "scent"]);

      assert.ok((await client.listResources()).resources.some(({ uri }) => uri === "fixture://text"));
      assert.equal((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate, "fixture://notes/{id}");
      assert.equal((await client.readResource({ uri: "fixture://notes/7" })).contents[0].text, "Note 7");
      assert.ok((await client.listPrompts()).prompts.some(({ name }) => name === "greet"));
      const prompt = await client.getPrompt({ name: "greet", arguments: { name: "Ada" } });
      assert.equal(prompt.messages[0].content.text, "Hello, Ada!");
      const ref = { type: "ref/prompt", name: "greet" };
      const { completion } = await client.complete({ ref, argument: { name: "name", value: "A" } });
      assert.deepEqual(completion.values, ["Ada", "Alan"]);
      assert.equal((await client.request({ method: "fixture/echo", params: { n: 1 } })).params.n, 1);
    });

    test(`probe reports a ${era} server over ${transport}`, async (t) => {
      const report = await probe(await start(t, era));
      assert.deepEqual([report.era, report.supportedVersions[0], report.error], [era, version, null]);
    });
  }

  test(`calls in flight together each get their own result over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const texts = Array.from({ length: 100 }, (_, n) => `call ${n}`);
    assert.deepEqual(await Promise.all(texts.map((one) => text(client, "echo", { text: one }))), texts);
  });

  test(`closing fails the calls in flight and later ones over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const hanging = failure(call(client, "hang"), "closed");
    await stats(client, { runs: { hang: 1 } });
    await Promise.all([client.close(), client.close(), hanging]);
    await failure(client.listTools(), "closed");
  });
}

test("a call is closed, not broken, even if its server has ended before the event loop looks", async (t) => {
  const client = await connect(t, stdio("modern"));
  const { pid } = await data(client, "inspect");
  const hanging = failure(call(client, "hang"), "closed");
  await stats(client, { runs: { hang: 1 } });
  const closing = client.close();
  while (isRunning(pid)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  assert.equal((await hanging).outcomeUnknown, true);
  await closing;
});

test("a new client starts nothing until its first call, and disposing ends its server", async () => {
  const client = new Client(stdio("legacy"));
  assert.equal(client.era, null);
  const { pid } = await data(client, "inspect");
  assert.equal(client.era, "legacy");
  await client[Symbol.asyncDispose]();
  assert.equal(isRunning(pid), false);
});

test("a target is an object, a string or a URL, and undefined options are left out", async (t) => {
  const { url } = await http(t, "modern");
  for (const target of [url, new URL(url), { url: new URL(url), command: undefined }]) {
    const client = await connect(t, target, { headers: undefined, signal: undefined, onelicitation: undefined });
    assert.equal(await text(client, "echo", { text: "hi" }, { timeout: undefined, onprogress: undefined }), "hi");
  }
});

test("a stdio server's environment and folder come from the target or the options", async (t) => {
  const cwd = folder(t);
  const client = await connect(
    t,
    { ...stdio("modern"), cwd, env: undefined },
    { env: { COLOR: "red", GONE: undefined } },
  );
  const seen = await data(client, "inspect");
  assert.deepEqual([seen.cwd, seen.env.COLOR, seen.env.GONE], [cwd, "red", undefined]);
});

test("headers, meta and the trace context reach the server", async (t) => {
  const client = await connect(t, http(t, "modern"), { headers: new Headers({ "X-Client": "a" }) });
  const traceparent = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  const options = { headers: new Map([["X-Call", "b"]]), meta: { user: "c" }, traceContext: { traceparent } };
  const { headers, meta } = await data(client, "inspect", {}, options);
  assert.deepEqual([headers["x-client"], headers["x-call"], meta.user, meta.traceparent], ["a", "b", "c", traceparent]);
});

test("legacy sessions are opt-in, and one can be supplied", async (t) => {
  const target = await http(t, "session");
  await failure(Client.connect(target), "legacy_session_required");
  const owner = await connect(t, target, { legacySessions: true });
  const guest = await connect(t, target, { legacySessionId: owner.legacySessionId });
  assert.equal((await data(guest, "inspect")).headers["mcp-session-id"], owner.legacySessionId);
  await owner.close();
  await failure(call(guest, "inspect"), "legacy_session_expired");
});

test("lists can be read a page at a time", async (t) => {
  const client = await connect(t, stdio("modern", "--page-size", "2"));
  const first = await client.listTools({}, { singlePage: true });
  const second = await client.listTools({ cursor: first.nextCursor });
  assert.deepEqual([...first.tools, ...second.tools], (await client.listTools()).tools.slice(0, 4));
});

test("a fresh result skips the cache", async (t) => {
  const client = await connect(t, stdio("modern", "--ttl-ms", "600000"));
  const read = async (options) => (await client.readResource({ uri: "fixture://counter" }, options)).contents[0].text;
  assert.deepEqual([await read(), await read(), await read({ fresh: true })], ["1", "1", "2"]);
});

test("output is validated only on request", async (t) => {
  assert.deepEqual(await data(await connect(t, stdio("modern")), "wrong_output"), { sum: "not a number" });
  const strict = await connect(t, stdio("modern"), { validateOutput: true });
  assert.deepEqual(await data(strict, "add", { a: 1, b: 2 }), { sum: 3 });
  await failure(call(strict, "wrong_output"), "protocol", /outputSchema/);
});

test("a failed connect leaves no server behind", async (t) => {
  const record = join(folder(t), "record");
  const target = stdio("modern", "--record", record, ...script({ on: "*", do: ["silence"] }));
  await failure(Client.connect(target, { connectTimeout: 2000 }), "timeout");
  assert.equal(isRunning(recorded(record)[0].pid), false);
});

test("probe reports a server that cannot start", async () => {
  const report = await probe({ command: "mcpdual-no-such-program" });
  assert.deepEqual([report.era, report.error.kind], ["unknown", "connection"]);
});

test("inspecting a client shows no secret", async (t) => {
  const { url } = await http(t, "session");
  const client = await connect(t, `${url}?key=secret-1`, { legacySessions: true, headers: { "X-Key": "secret-2" } });
  const shown = inspect(client, { showHidden: true, depth: null, getters: true }) + JSON.stringify(client);
  assert.match(shown, /^Client \{.*127\.0\.0\.1.*legacy/s);
  assert.ok(!shown.includes("secret") && !shown.includes(client.legacySessionId), shown);
});
