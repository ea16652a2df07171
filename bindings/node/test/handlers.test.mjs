import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { test } from "node:test";
import { resume, setLogger } from "mcpdual";
import {
  call,
  connect,
  data,
  deferred,
  failure,
  http,
  node,
  program,
  stats,
  stdio,
  text,
  transports,
} from "./helpers.mjs";

const accept = (name) => ({ action: "accept", content: { name } });
const filledIn = (name) => ({
  action: "accept",
  content: { name, age: 30, score: 1.5, subscribe: true, color: "green" },
});
const mine = new RangeError("mine");
const isMine = (error) => error === mine;
const throwMine = () => {
  throw mine;
};

for (const [transport, start] of transports) {
  for (const era of ["modern", "legacy"]) {
    test(`progress comes in order and before the result, from a ${era} server over ${transport}`, async (t) => {
      const client = await connect(t, start(t, era));
      const seen = [];
      await call(client, "progress", { steps: 100 }, { onprogress: (step) => seen.push(step) });
      assert.deepEqual(
        seen,
        Array.from({ length: 100 }, (_, n) => ({ progress: n + 1, total: 100, message: `step ${n + 1}` })),
      );
    });
  }

  test(`a progress handler that throws fails and cancels its own call over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const onprogress = t.mock.fn(throwMine);
    await assert.rejects(call(client, "progress", { steps: 5 }, { onprogress }), isMine);
    assert.equal(onprogress.mock.callCount(), 1);
    await assert.rejects(call(client, "hang", {}, { onprogress: async () => throwMine() }), isMine);
    await stats(client, { cancellations: 1 });
  });

  test(`a handler answers forms and URLs for tools, resources and prompts over ${transport}`, async (t) => {
    const asked = [];
    const client = await connect(t, start(t, "modern"), {
      async onelicitation(question) {
        asked.push(question);
        return accept(await text(client, "echo", { text: "Ada" }));
      },
    });
    assert.deepEqual(await data(client, "ask"), filledIn("Ada"));
    assert.deepEqual([asked[0].mode, asked[0].requestedSchema.required], ["form", ["name"]]);
    assert.equal((await data(client, "visit", {}, { timeout: 60_000 })).action, "accept");
    assert.deepEqual([asked[1].mode, asked[1].url], ["url", "https://example.invalid/consent?ticket=1"]);
    assert.match((await client.readResource({ uri: "fixture://ask" })).contents[0].text, /Ada/);
    assert.match((await client.getPrompt({ name: "ask" })).messages[0].content.text, /Ada/);
  });

  test(`a handler that hangs, throws or answers badly harms no other call over ${transport}`, async (t) => {
    const hung = deferred();
    const hang = (_, { signal }) => new Promise(() => hung.resolve(signal));
    const handlers = [hang, throwMine, async () => throwMine(), () => {}, () => accept(NaN), () => accept("Ada")];
    const client = await connect(t, start(t, "modern"), { onelicitation: (...args) => handlers.shift()(...args) });
    const controller = new AbortController();
    const hanging = failure(call(client, "ask", {}, { signal: controller.signal }), "cancelled");
    const signal = await hung.promise;

    await assert.rejects(call(client, "ask"), isMine);
    await assert.rejects(call(client, "ask"), isMine);
    await failure(call(client, "ask"), "config", /answer/);
    await failure(call(client, "ask"), "config", /NaN/);
    assert.deepEqual(await data(client, "ask"), filledIn("Ada"));

    assert.equal(signal.aborted, false);
    controller.abort();
    await hanging;
    assert.equal(signal.aborted, true);
  });
}

test("a handler that gives up on its signal does not hide why the call ended", async (t) => {
  const asked = deferred();
  const client = await connect(t, stdio("modern"), {
    async onelicitation(_, { signal }) {
      asked.resolve();
      await once(signal, "abort");
      signal.throwIfAborted();
    },
  });
  const asking = failure(call(client, "ask"), "closed");
  await asked.promise;
  await Promise.all([client.close(), asking]);
});

test("without a handler, a question is unsupported", async (t) => {
  await failure(call(await connect(t, stdio("modern")), "ask"), "unsupported");
});

test("a round taken by hand can be stored, and resumed on another client", async (t) => {
  const target = await http(t, "modern");
  const params = { name: "ask" };
  const round = await (await connect(t, target)).callTool(params, { manualInput: true });
  assert.equal(round.resultType, "input_required");
  const stored = JSON.parse(JSON.stringify(round));
  const result = await (await connect(t, target)).callTool(resume(params, stored, { answer: accept("Grace") }));
  assert.deepEqual(result.structuredContent, filledIn("Grace"));
});

test("handlers run in their own caller's AsyncLocalStorage", async (t) => {
  const user = new AsyncLocalStorage();
  const client = await connect(t, stdio("modern"), { onelicitation: () => accept(user.getStore()) });
  async function whoAmI() {
    const seen = [(await data(client, "ask")).content.name];
    await call(client, "progress", { steps: 1 }, { onprogress: () => seen.push(user.getStore()) });
    return seen.join();
  }
  assert.deepEqual(await Promise.all([user.run("Ada", whoAmI), user.run("Alan", whoAmI)]), ["Ada,Ada", "Alan,Alan"]);
});

test("the logger gets detection steps, and a server's stderr while no call ends", async (t) => {
  const [records, logged] = [[], deferred()];
  setLogger((level, message) => {
    records.push(`${level} ${message}`);
    if (message.includes("stderr: warming")) logged.resolve(level);
  }, "debug");
  t.after(() => setLogger(null));
  const rule = { on: "tools/call", do: [{ stderr: "warming\n" }] };
  const client = await connect(t, stdio("legacy", "--script", JSON.stringify([rule])));
  assert.match(records.join("\n"), /^debug .*connected in the legacy era/m);
  call(client, "echo").catch(() => {});
  assert.equal(await logged.promise, "info");
});

test("NODE_DEBUG=mcpdual prints the log", async () => {
  const args = program(({ Client }, target) => Client.connect(target), stdio("modern"));
  const { stderr, status } = await node(args, { env: { ...process.env, NODE_DEBUG: "net,mcpdual" } });
  assert.equal(status, 0);
  assert.match(stderr, /^MCPDUAL \d+: debug: .*connected in the modern era/m);
});
