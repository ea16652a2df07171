import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Client, Group } from "mcpdual";
import {
  call,
  connect,
  consent,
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
} from "./helpers.mjs";

const source = (mcpServers) => ({ configText: JSON.stringify({ mcpServers }) });
const serversOf = ({ tools }) => [...new Set(tools.map((tool) => tool._meta["mcpdual/server"]))];

/** Unless told otherwise, it waits for every server however slow the machine is. */
async function open(t, from, options) {
  const group = await Group.connect(from, { wait: 60_000, ...options });
  t.after(() => group.close());
  return group;
}

async function statusOnce(group, connecting) {
  let status = await group.status();
  while (status.connecting > connecting) status = await group.status({ after: status.revision });
  return status.servers;
}

test("three servers work, and the status tells of one that hangs and one that is missing", async (t) => {
  const [config, record] = ["mcp.json", "record"].map((name) => join(folder(t), name));
  const servers = {
    modern: stdio("modern"),
    legacy: stdio("legacy"),
    session: await http(t, "session"),
    hanging: stdio("modern", "--record", record, ...script({ on: "*", do: ["silence"] })),
    missing: { command: "mcpdual-no-such-program" },
  };
  writeFileSync(config, source(servers).configText);
  const group = await open(t, config, { wait: 500 });
  assert.deepEqual(group.servers, Object.keys(servers));

  const status = await statusOnce(group, 1);
  assert.deepEqual(
    status.map(({ name, transport, state, era, error }) => [name, transport, state, era, error?.kind]),
    [
      ["modern", "stdio", "ready", "modern", undefined],
      ["legacy", "stdio", "ready", "legacy", undefined],
      ["session", "http", "ready", "legacy", undefined],
      ["hanging", "stdio", "connecting", null, undefined],
      ["missing", "stdio", "failed", null, "connection"],
    ],
  );
  assert.match(status[4].error.message, /mcpdual-no-such-program/);
  const listed = await group.listTools();
  assert.deepEqual(listed.leftOut, { hanging: null, missing: status[4].error.message });
  const working = serversOf(listed);
  assert.deepEqual(working, ["modern", "legacy", "session"]);
  for (const server of working) assert.equal(await text(group, `${server}__echo`, { text: server }), server);

  const pids = [(await data(group, "modern__inspect")).pid, recorded(record)[0].pid];
  await group[Symbol.asyncDispose]();
  assert.deepEqual(pids.filter(isRunning), []);
  await failure(group.listTools(), "closed");
});

test("legacy sessions can be turned off for a group", async (t) => {
  const group = await open(t, source({ session: await http(t, "session") }), { legacySessions: false });
  assert.equal((await group.status()).servers[0].error.kind, "legacy_session_required");
});

test("prompts, resources and completions go to their server", async (t) => {
  const group = await open(t, source({ new: stdio("modern"), old: stdio("legacy") }));
  assert.ok((await group.listPrompts()).prompts.some(({ name }) => name === "old__greet"));
  const prompt = await group.getPrompt({ name: "old__greet", arguments: { name: "Ada" } });
  assert.equal(prompt.messages[0].content.text, "Hello, Ada!");
  const ref = { type: "ref/prompt", name: "new__greet" };
  assert.deepEqual((await group.complete({ ref, argument: { name: "name", value: "G" } })).completion.values, [
    "Grace",
  ]);

  const uri = "fixture://counter";
  assert.equal((await group.listResources()).resources.filter((resource) => resource.uri === uri).length, 2);
  assert.equal((await group.listResourceTemplates()).resourceTemplates.length, 2);
  await failure(group.readResource({ uri }), "config", /new, old/);
  const read = async (server) => (await group.readResource({ uri, server })).contents[0].text;
  assert.deepEqual([await read("old"), await read("old"), await read("new")], ["1", "2", "1"]);
});

test("progress, elicitation and signals work through a group, and through a server's own client", async (t) => {
  const onelicitation = () => ({ action: "decline" });
  const group = await open(t, source({ one: stdio("modern") }), { onelicitation });
  const client = group.client("one");
  assert.equal(client.era, "modern");
  assert.deepEqual(
    [(await data(group, "one__ask")).action, (await data(client, "ask")).action],
    ["decline", "decline"],
  );

  const controller = new AbortController();
  const options = { signal: controller.signal, onprogress: () => controller.abort() };
  await failure(call(group, "one__hang", {}, options), "cancelled");
  await stats(client, { cancellations: 1 });
  await group.close();
  await failure(client.listTools(), "closed");
});

test("a server that wants a login, or whose token callback throws, fails alone", async (t) => {
  const servers = source({ open: stdio("modern"), locked: await http(t, "modern", "--auth") });
  const throwing = await open(t, servers, { auth: { tokenCallback: () => Promise.reject(new Error("no vault")) } });
  assert.match((await throwing.status()).servers[1].error.message, /no vault/);
  assert.deepEqual(serversOf(await throwing.listTools()), ["open"]);

  const group = await open(t, servers, { auth: {} });
  assert.equal((await group.status()).servers[1].error.kind, "auth");
  const locked = group.client("locked");
  await locked.finishLogin(await consent(await locked.beginLogin()));
  assert.deepEqual(serversOf(await group.listTools()), ["open", "locked"]);
});

test("inputs are given or asked for, and inspecting a group shows none", async (t) => {
  const variable = (name) => `\${${name}}`;
  const env = { GIVEN: variable("input:given"), ASKED: variable("input:asked"), HERE: variable("workspaceFolder") };
  const configText = JSON.stringify({
    inputs: [{ id: "asked", description: "A key", password: true }],
    servers: { one: { ...stdio("modern"), env }, two: { ...stdio("modern"), env } },
  });
  const file = { configText, workspaceFolder: folder(t), inputs: { given: "secret-1" } };
  const oninput = t.mock.fn(async () => "secret-2");
  const group = await open(t, file, { oninput });
  const seen = (await data(group, "two__inspect")).env;
  assert.deepEqual([seen.GIVEN, seen.ASKED, seen.HERE], ["secret-1", "secret-2", file.workspaceFolder]);
  const questions = oninput.mock.calls.map((call) => call.arguments[0]);
  assert.deepEqual(questions, [{ id: "asked", description: "A key", password: true }]);
  assert.equal(inspect(group), "Group { servers: [ 'one', 'two' ] }");

  const unanswered = await open(t, file, { oninput() {} });
  assert.match((await unanswered.status()).servers[0].error.message, /input:asked/);
  await failure(Group.connect(file, { oninput: () => 7 }), "config", /oninput must return a string/);
});

test("a client takes one server from a file, with its list of tools, and starts no other", async (t) => {
  const [config, record] = ["mcp.json", "record"].map((name) => join(folder(t), name));
  const other = stdio("modern", "--record", record);
  writeFileSync(config, source({ other, one: { ...stdio("legacy"), includeTools: ["echo", "add"] } }).configText);
  const client = await connect(t, { config: pathToFileURL(config), server: "one" }, { deniedTools: ["add"] });
  assert.deepEqual(
    (await client.listTools()).tools.map(({ name }) => name),
    ["echo"],
  );
  assert.equal(existsSync(record), false);
  await failure(Client.connect({ config, server: "two" }), "config", /two/);
});

test("a mistake in a group's file, options or names is the error config", async (t) => {
  const one = source({ one: stdio("modern") });
  await failure(Group.connect(), "config", /configText/);
  await failure(Group.connect(join(folder(t), "absent.json")), "config", /absent\.json/);
  await failure(Group.connect(new URL("http://127.0.0.1/mcp.json")), "config", /file:/);
  await failure(Group.connect({ configText: '{\n"mcpServers": }' }), "config", /line 2/);
  await failure(Group.connect(one, { wait: "long" }), "config", /wait/);
  await failure(Group.connect(one, { onInput() {} }), "config", /write oninput/);
  await failure(Group.connect(one, { auth: { token: "token" } }), "config", /one server/);
  await failure(Client.connect({ ...one, server: "one" }, { oninput() {} }), "config", /oninput.*group/);
  const group = await open(t, one);
  await failure(call(group, "echo"), "config", /no tool called "echo"/);
  assert.throws(() => group.client("two"), { kind: "config", message: /two/ });
  assert.throws(() => group.client(), { kind: "config" });
});
