// What happens at exit, in workers and in garbage collection. Each program runs in a Node of its own.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  connect,
  folder,
  http,
  isRunning,
  linuxOnly,
  node,
  output,
  program,
  recorded,
  script,
  stats,
  stdio,
  transports,
} from "./helpers.mjs";

/** A server that takes a moment to save its state at the end of its input. */
function savingServer(t) {
  const [record, state] = ["record", "state"].map((name) => join(folder(t), name));
  const target = stdio("modern", "--record", record, ...script({ on: "end", do: [{ delay: 20 }, { save: state }] }));
  const assertEnded = () => assert.deepEqual([existsSync(state), isRunning(recorded(record)[0].pid)], [true, false]);
  return { target, assertEnded };
}

for (const [transport, start] of transports) {
  test(`a pending call keeps the process alive, and an idle client does not, over ${transport}`, async (t) => {
    async function main({ Client, setLogger }, target) {
      setLogger(() => {});
      globalThis.client = await Client.connect(target);
      globalThis.subscription = await client.listen({ toolsListChanged: true });
      console.log((await client.callTool({ name: "sleep", arguments: { ms: 200 } })).content[0].text);
    }
    assert.equal(await output(program(main, await start(t, "modern"))), "slept\n");
  });

  test(`hung calls hold up neither timers nor libuv's pool over ${transport}`, async (t) => {
    async function main({ Client }, target) {
      const client = await Client.connect(target);
      for (let n = 0; n < 8; n++) client.callTool({ name: "hang" }).catch(() => {});
      await client.callTool({ name: "stats", arguments: { until: { runs: { hang: 8 } } } });
      await require("node:timers/promises").setTimeout(1);
      console.log((await require("node:fs/promises").stat(".")).isDirectory());
      await client.close();
    }
    const env = { ...process.env, UV_THREADPOOL_SIZE: "1" };
    assert.equal(await output(program(main, await start(t, "modern")), { env }), "true\n");
  });

  test(`workers can be terminated in the middle of their calls over ${transport}`, async (t) => {
    async function main({ Client }, target) {
      const { Worker } = require("node:worker_threads");
      async function work() {
        const { parentPort, workerData } = require("node:worker_threads");
        const client = await require("mcpdual").Client.connect(workerData);
        const { pid } = (await client.callTool({ name: "inspect" })).structuredContent;
        client.callTool({ name: "hang" });
        const again = () =>
          client.callTool({ name: "progress", arguments: { steps: 20 } }, { onprogress() {} }).then(again);
        for (let n = 0; n < 4; n++) again();
        parentPort.postMessage(pid);
      }
      const client = await Client.connect(target);
      const terminated = async () => {
        const worker = new Worker(`(${work})()`, { eval: true, workerData: target });
        const [pid] = await require("node:events").once(worker, "message");
        await worker.terminate();
        while (target.command && isRunning(pid)) await require("node:timers/promises").setTimeout(20);
      };
      await Promise.all([terminated(), terminated(), terminated()]);
      console.log((await client.callTool({ name: "echo", arguments: { text: "unharmed" } })).content[0].text);
    }
    assert.equal(await output(program(main, await start(t, "modern"))), "unharmed\n");
  });
}

for (const [transport, start] of transports) {
  test(`the process ends by itself after no call, or after failed ones, over ${transport}`, async (t) => {
    async function main({ Client }, target) {
      globalThis.client = await Client.connect(target);
      const kindOf = (call) => call.catch((error) => error.kind);
      console.log(await kindOf(client.callTool({ name: "hang" }, { timeout: 50 })));
      // This timer does not keep the process alive, so only the call can.
      console.log(await kindOf(client.callTool({ name: "hang" }, { signal: AbortSignal.timeout(50) })));
      console.log(await kindOf(client.callTool({ name: "hang" }, { noSuchOption: 1 })));
    }
    assert.equal(await output(program(() => {})), "");
    assert.equal(await output(program(main, await start(t, "modern"))), "timeout\ncancelled\nconfig\n");
  });

  test(`a worker leaves no poller, however it ends, over ${transport}`, linuxOnly, async (t) => {
    async function main(_, target) {
      const { Worker } = require("node:worker_threads");
      async function work() {
        const { parentPort, workerData } = require("node:worker_threads");
        const { target, ending } = workerData;
        globalThis.client = await require("mcpdual").Client.connect(target);
        await client.callTool({ name: "sleep", arguments: { ms: 20 } });
        process.exitCode = 5;
        if (ending === "return") return;
        const endings = {
          exit: () => process.exit(6),
          throw: () => process.nextTick(() => require("node:assert").fail()),
          terminate() {
            parentPort.postMessage("busy");
            for (;;);
          },
        };
        for (let n = 0; n < 8; n++) client.callTool({ name: "hang" }, { onprogress: endings[ending] });
      }
      const run = (ending) =>
        new Promise((resolve) => {
          const worker = new Worker(`(${work})()`, { eval: true, workerData: { target, ending } });
          worker.on("message", () => worker.terminate());
          worker.on("error", () => {}).on("exit", resolve);
        });
      const runAll = () => Promise.all(["return", "exit", "throw", "terminate"].map(run));
      const { readdirSync, readlinkSync } = require("node:fs");
      const isPoller = (descriptor) => {
        try {
          return readlinkSync(`/proc/self/fd/${descriptor}`).includes("eventpoll");
        } catch {
          return false;
        }
      };
      const pollers = () => readdirSync("/proc/self/fd").filter(isPoller).length;
      // The core's shared thread has pollers of its own, which stay.
      await (await require("mcpdual").Client.connect(target)).close();
      const before = pollers();
      console.log((await runAll()).join());
      while (pollers() > before) await require("node:timers/promises").setTimeout(20);
    }
    assert.equal(await output(program(main, await start(t, "modern"))), "5,6,1,1\n");
  });
}

test("the process can exit from inside a handler, with more events in the batch", async (t) => {
  async function main({ Client }, target) {
    const client = await Client.connect(target);
    for (let n = 0; n < 8; n++) {
      client.callTool({ name: "progress", arguments: { steps: 50 } }, { onprogress: () => process.exit(7) });
    }
  }
  const server = savingServer(t);
  assert.deepEqual(await node(program(main, server.target)), { stdout: "", stderr: "", status: 7 });
  server.assertEnded();
});

for (const [ending, status] of [
  ["return", 0],
  ["exit", 7],
  ["throw", 1],
]) {
  test(`an open client's server saves and ends before the process does, on ${ending}`, async (t) => {
    async function main({ Client }, target, ending) {
      globalThis.client = await Client.connect(target);
      if (ending === "return") return;
      await new Promise((onprogress) => client.callTool({ name: "hang" }, { onprogress }));
      if (ending === "exit") process.exit(7);
      throw new Error("uncaught");
    }
    const server = savingServer(t);
    assert.equal((await node(program(main, server.target, ending))).status, status);
    server.assertEnded();
  });
}

test("an open legacy session is deleted at exit", async (t) => {
  const target = await http(t, "session");
  await output(program(({ Client }, target) => Client.connect(target, { legacySessions: true }), target));
  assert.equal((await stats(await connect(t, target, { legacySessions: true }))).sessions, 1);
});

test("a worker that is the only one to load the addon can end before its server does", async (t) => {
  const server = savingServer(t);
  const work = `require("mcpdual").Client.connect(${JSON.stringify(server.target)})`;
  await output(["-e", `new (require("node:worker_threads").Worker)(${JSON.stringify(work)}, { eval: true })`]);
  server.assertEnded();
});

test("a collected client ends its server, but not before its calls have ended", async () => {
  async function main({ Client }, target) {
    const collect = setInterval(gc, 20);
    const { pid } = await Client.connect(target).then(
      async (client) => (await client.callTool({ name: "inspect" })).structuredContent,
    );
    console.log((await new Client(target).callTool({ name: "sleep", arguments: { ms: 200 } })).content[0].text);
    while (isRunning(pid)) await require("node:timers/promises").setTimeout(20);
    clearInterval(collect);
  }
  assert.equal(await output(["--expose-gc", ...program(main, stdio("modern"))]), "slept\n");
});

test("a collected subscription ends its stream", async () => {
  async function main({ Client }, target) {
    const client = await Client.connect(target);
    globalThis.signal = new AbortController().signal;
    await client.listen({ toolsListChanged: true }, { signal }).then(() => {});
    const collect = setInterval(gc, 20);
    const stats = await client.callTool({ name: "stats", arguments: { until: { listeners: 0 } } });
    console.log(stats.structuredContent.listeners);
    clearInterval(collect);
  }
  assert.equal(await output(["--expose-gc", ...program(main, stdio("modern"))]), "0\n");
});
