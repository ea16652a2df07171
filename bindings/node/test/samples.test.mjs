// Runs the manual's JavaScript and the examples, with fixtures in place of the servers that they name.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { consent, fixture, folder, http, node, output, stdio, transports } from "./helpers.mjs";

/** A diff is run as it is after the change, if it is one for this package. */
function samplesIn(page) {
  const blocks = readFileSync(page, "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].flatMap(([, language, code]) => {
    if (language === "diff" && code.includes('from "mcpdual"')) return code.replace(/^-.*\n|^[+ ]/gm, "");
    return ["js", "javascript"].includes(language) ? code : [];
  });
}

/** The servers that the manual names. */
const standIns = {
  "https://example.com/mcp": ["modern", "--page-size", "10"],
  "https://legacy.example.com/mcp": ["session"],
  "https://secure.example.com/mcp": ["modern", "--auth"],
};

/** What a sample may use without declaring it. */
const surroundings = (url) => `
  import * as mcpdual from "mcpdual";
  const url = ${JSON.stringify(url)};
  Object.assign(globalThis, mcpdual, { url, client: new mcpdual.Client(url), sendUserTo: (url) => (${consent})({ url }) });`;

async function runSample(t, code) {
  const { url } = await http(t, ...standIns["https://example.com/mcp"]);
  // Inside the project, so that the package resolves.
  const cwd = folder(t, process.cwd());
  const write = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o755 });
  write("npx", `#!/bin/sh\nexec "${fixture}" legacy\n`);
  write("browser", `#!${process.execPath}\nfetch(process.argv[2]);\n`);
  const broken = { command: "mcpdual-no-such-program" };
  const mcpServers = { notes: stdio("modern"), files: stdio("legacy"), tickets: { url }, broken };
  for (const name of ["mcp.json", ".mcp.json"]) write(name, JSON.stringify({ mcpServers }));
  write("surroundings.mjs", surroundings(url));

  let local = code.replaceAll("example/extension", "fixture/echo");
  for (const [name, flags] of Object.entries(standIns)) {
    if (local.includes(name)) local = local.replaceAll(name, (await http(t, ...flags)).url);
  }
  assert.doesNotMatch(local, /(?<!redirectUri: ")https?:\/\/(?!127\.0\.0\.1:)/, "a sample must reach no other host");
  write("sample.mjs", local);
  const PATH = cwd + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, BROWSER: join(cwd, "browser"), TOKEN: "fixture-token" };
  await output(["--import", "./surroundings.mjs", "sample.mjs"], { cwd, env });
}

test("the manual", { concurrency: 2 }, async (t) => {
  assert.ok(samplesIn("manual/node.md").length > 10);
  const runs = readdirSync("manual").flatMap((page) =>
    samplesIn(join("manual", page)).map((code, at) => t.test(`${page}, sample ${at + 1}`, (t) => runSample(t, code))),
  );
  await Promise.all(runs);
});

test("each example has a test here", () => {
  assert.deepEqual(readdirSync("examples").sort(), ["agent-loop.mjs", "call-tool.mjs"]);
});

for (const [transport, start] of transports) {
  for (const era of ["modern", "legacy"]) {
    test(`call-tool.mjs calls a ${era} server over ${transport}`, async (t) => {
      const printed = await output(["examples/call-tool.mjs", ...Object.values(await start(t, era)).flat()]);
      assert.match(printed, new RegExp(`^${era} server, protocol 20.*\ntools: .*echo.*\nhello\n$`));
    });
  }
}

/** A chat completions API that gives these replies in turn. */
async function mockModel(t, replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ authorization: request.headers.authorization, ...(await json(request)) });
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", ...replies[requests.length - 1] } }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}/v1/chat/completions`, requests };
}

test("agent-loop.mjs gives a model the group's tools, and each call's result or failure", async (t) => {
  const calls = [
    ["new__echo", '{"text": "one"}', /^one$/],
    ["old__echo", '{"text": "two"}', /^two$/],
    ["new__fail", "", /^Error: The tool failed\.$/],
    ["new__invented", "{}", /^Error: .*no tool called/],
    ["new__echo", "{", /^Error: the arguments are not JSON$/],
    ["old__crash", "{}", /^Error: .*may have run/],
  ];
  const tool_calls = calls.map(([name, args], at) => ({ id: `${at}`, function: { name, arguments: args } }));
  const model = await mockModel(t, [{ content: null, tool_calls }, { content: "All done." }]);
  const config = join(folder(t), "mcp.json");
  const mcpServers = { new: stdio("modern"), old: await http(t, "session"), gone: { command: "mcpdual-no-such" } };
  writeFileSync(config, JSON.stringify({ mcpServers }));

  const env = { ...process.env, MODEL_URL: model.url, MODEL: "mock", MODEL_KEY: "key" };
  const { stdout, stderr, status } = await node(["examples/agent-loop.mjs", config, "Try them."], { env });
  assert.deepEqual([stdout, status], ["All done.\n", 0], stderr);
  assert.match(stderr, /^gone: .*mcpdual-no-such/);

  const { authorization, tools, messages } = model.requests[1];
  assert.equal(authorization, "Bearer key");
  assert.ok(tools.every((tool) => /^(new|old)__[\w-]{1,59}$/.test(tool.function.name)));
  assert.deepEqual(tools.find((tool) => tool.function.name === "old__echo").function.parameters.required, ["text"]);
  const [task, reply, ...results] = messages;
  assert.deepEqual([task.content, reply.tool_calls], ["Try them.", tool_calls]);
  for (const [at, [, , expected]] of calls.entries()) {
    assert.equal(results[at].tool_call_id, `${at}`);
    assert.match(results[at].content, expected);
  }
});
