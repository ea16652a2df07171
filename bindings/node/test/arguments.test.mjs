import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, Group, probe, resume, setLogger } from "mcpdual";
import { connect, failure, stats, stdio } from "./helpers.mjs";

async function groupOfOne(t) {
  const group = await Group.connect({ configText: JSON.stringify({ mcpServers: { one: stdio("modern") } }) });
  t.after(() => group.close());
  return group;
}

test("callTool takes its options third, as the official SDK 1.x does", async (t) => {
  for (const [caller, name] of [
    [await connect(t, stdio("modern")), "sleep"],
    [await groupOfOne(t), "one__sleep"],
  ]) {
    const slow = { name, arguments: { ms: 5000 } };
    await failure(caller.callTool(slow, undefined, { timeout: 50 }), "timeout");
    await failure(caller.callTool(slow, undefined, { signal: AbortSignal.timeout(50) }), "cancelled");
  }
});

test("a schema before the options is refused, and the tool does not run", async (t) => {
  const client = await connect(t, stdio("modern"));
  const [params, schema] = [{ name: "echo", arguments: { text: "hi" } }, { parse: (result) => result }];
  await failure(client.callTool(params, schema, { timeout: 50 }), "config", /schema/);
  await failure(client.callTool(params, {}, { timeout: 50 }), "config", /second or third/);
  assert.deepEqual((await stats(client)).runs, { stats: 1 });
});

test("no function drops a surplus argument", async (t) => {
  const [client, group] = [await connect(t, stdio("modern")), await groupOfOne(t)];
  const subscription = await client.listen({ toolsListChanged: true });
  const lists = { listTools: 2, listResources: 2, listResourceTemplates: 2, listPrompts: 2 };
  const shared = { ...lists, connect: 1, close: 0, callTool: 3, readResource: 2, getPrompt: 2, complete: 2 };
  const logins = { login: 1, beginLogin: 1, finishLogin: 2, waitForLogin: 1, logout: 1 };
  const surplusAfter = (count) => [...Array(count), { timeout: 1 }];

  for (const [holder, counts] of [
    [client, { ...shared, ...logins, discover: 1, request: 2, listen: 2 }],
    [group, { ...shared, status: 2 }],
    [subscription, { close: 0 }],
    [Client, { connect: 2 }],
    [Group, { connect: 2 }],
    [{ probe }, { probe: 2 }],
  ]) {
    for (const [name, count] of Object.entries(counts)) {
      await failure(holder[name](...surplusAfter(count)), "config", RegExp(`^${name} takes no argument number`));
    }
  }
  const refusal = { kind: "config", message: /takes no argument number/ };
  assert.throws(() => new Client(stdio("modern"), {}, {}), refusal);
  assert.throws(() => group.client("one", {}), refusal);
  assert.throws(() => resume(...surplusAfter(3)), refusal);
  assert.throws(() => setLogger(null, "info", {}), refusal);
  assert.ok((await client.listTools(undefined, undefined, undefined)).tools.length > 0);
});
