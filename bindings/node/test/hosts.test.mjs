// The habits and shortages of a host process. Exits and workers are in lifetime.test.mjs.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import {
  eventually,
  folder,
  http,
  isRunning,
  linuxOnly,
  node,
  output,
  program,
  recorded,
  script,
  stdio,
  transports,
} from "./helpers.mjs";

const stubborn = script({ on: "start", do: ["ignoreSigterm"] }, { on: "end", do: ["block"] });

for (const [how, isHandled, flags, status] of [
  ["with no handler, ends a server that heeds the end of its input", false, [], "SIGINT"],
  ["with a handler that exits, ends a stubborn server too", true, stubborn, 130],
]) {
  test(`Ctrl-C during a call, ${how}`, linuxOnly, async () => {
    async function main({ Client }, target, isHandled) {
      if (isHandled) process.once("SIGINT", () => process.exit(130));
      const client = await Client.connect(target);
      console.log((await client.callTool({ name: "inspect" })).structuredContent.pid);
      await client.callTool({ name: "hang" }, { onprogress: () => process.kill(process.pid, "SIGINT") });
    }
    const { stdout, ...end } = await node(program(main, stdio("modern", ...flags), isHandled));
    assert.deepEqual(end, { stderr: "", status });
    await eventually(() => !isRunning(Number(stdout)));
  });
}

test("the process can exit while HTTP calls are ending all the time", async (t) => {
  async function main({ Client }, target) {
    const client = await Client.connect(target);
    let ended = 0;
    const again = () => (++ended > 200 ? process.exit(7) : client.callTool({ name: "inspect" }).then(again));
    client.callTool({ name: "hang" });
    for (let n = 0; n < 16; n++) again();
  }
  assert.deepEqual(await node(program(main, await http(t, "modern"))), { stdout: "", stderr: "", status: 7 });
});

test("the process can exit while a worker has calls in flight", async () => {
  function main(_, target) {
    async function work() {
      const { parentPort, workerData } = require("node:worker_threads");
      const client = await require("mcpdual").Client.connect(workerData);
      parentPort.postMessage((await client.callTool({ name: "inspect" })).structuredContent.pid);
      for (;;) await client.callTool({ name: "inspect" });
    }
    const worker = new (require("node:worker_threads").Worker)(`(${work})()`, { eval: true, workerData: target });
    worker.on("message", (pid) => process.stdout.write(`${pid}`, () => process.exit()));
  }
  assert.equal(isRunning(Number(await output(program(main, stdio("modern", ...stubborn))))), false);
});

test("the host's own children hold none of a server's pipes, and each side gets its own exit status", async (t) => {
  async function main({ Client }, target) {
    const client = await Client.connect(target);
    const crash = await client.callTool({ name: "crash", arguments: { code: 3 } }).catch((error) => error);
    await client.callTool({ name: "inspect" });
    const child = require("node:child_process").spawn("sh", ["-c", "read line; exit 4"]);
    await client.close();
    child.stdin.end();
    console.log(crash.exitStatus, (await require("node:events").once(child, "exit"))[0]);
  }
  const record = join(folder(t), "record");
  assert.equal(await output(program(main, stdio("modern", "--record", record))), "3 4\n");
  assert.equal(recorded(record).at(-1).event, "end");
});

test("a host that ignores SIGCHLD still sees a crash, restarts the server and closes it", linuxOnly, async () => {
  async function main({ Client }, target) {
    const client = await Client.connect(target);
    console.log(await client.callTool({ name: "crash" }).catch((error) => error.kind));
    const { pid } = (await client.callTool({ name: "inspect" })).structuredContent;
    await client.close();
    console.log(isRunning(pid));
  }
  assert.equal(await output(program(main, stdio("modern")), { setup: "trap '' CHLD" }), "connection\nfalse\n");
});

for (const [transport, start] of transports) {
  test(`running out of descriptors is a clear error that passes, over ${transport}`, linuxOnly, async (t) => {
    async function main({ Client }, target) {
      const { closeSync, openSync } = require("node:fs");
      const taken = [];
      try {
        for (;;) taken.push(openSync("/dev/null"));
      } catch {}
      // One more is free each time, so that each step of connecting meets the shortage.
      const errors = [];
      for (let client; !client; closeSync(taken.pop())) {
        client = await Client.connect(target).catch((error) => void errors.push(`${error.kind}: ${error.message}`));
      }
      for (const descriptor of taken) closeSync(descriptor);
      console.log(errors.join("\n"));
    }
    const errors = await output(program(main, await start(t, "modern")), { setup: "ulimit -n 128" });
    for (const error of errors.trim().split("\n")) assert.match(error, /^\w+: .*Too many open files/);
  });

  test(`running out of threads is a clear error that passes, over ${transport}`, linuxOnly, async (t) => {
    async function main({ Client }, target) {
      // A limit on data that leaves no room for a thread's stack. One on processes would not bind root.
      const prlimit = require("node:child_process").spawn("sh");
      const lines = require("node:readline").createInterface({ input: prlimit.stdout })[Symbol.asyncIterator]();
      const limitData = (bytes) => {
        prlimit.stdin.write(`prlimit --pid ${process.pid} --data=${bytes}:; echo done\n`);
        return lines.next();
      };
      const client = new Client(target);
      await limitData("unlimited");
      const used = /VmData:\s*(\d+)/.exec(require("node:fs").readFileSync("/proc/self/status", "utf8"))[1];
      await limitData((Number(used) + 384) * 1024);
      const error = await client.connect().catch((error) => error);
      await limitData("unlimited");
      prlimit.stdin.end();
      await client.connect();
      console.log(`${error?.kind}: ${error?.message}\n${client.era}`);
    }
    assert.match(await output(program(main, await start(t, "modern"))), /^\w+: cannot create a thread.*\nmodern\n$/);
  });
}

/** Prints whether each descriptor that libuv watches keeps the process alive: during a call, and after it. */
async function watchedDescriptors({ Client }, target) {
  const watched = () => process.report.getReport().libuv.filter(({ type }) => type === "poll");
  const referenced = () => watched().map((handle) => handle.is_referenced);
  globalThis.client = await Client.connect(target);
  const call = client.callTool({ name: "sleep", arguments: { ms: 50 } });
  const during = referenced();
  console.log((await call).content[0].text, during, referenced());
}

/** Like `program`, but `prelude` runs before the addon loads. */
function programAfter(prelude, ...rest) {
  const [flag, code] = program(...rest);
  return [flag, `${prelude};${code}`];
}

test("Node's own loop watches the calls, and waits only while there are some", linuxOnly, async () => {
  assert.equal(await output(program(watchedDescriptors, stdio("modern"))), "slept [ true ] [ false ]\n");
});

for (const host of ["bun", "deno", "electron"]) {
  test(`a host that says it is ${host} has its libuv left alone`, async () => {
    const args = programAfter(`process.versions.${host} = "1"`, watchedDescriptors, stdio("modern"));
    assert.equal(await output(args), "slept [] []\n");
  });
}

test("calls work though there was no descriptor for the queue when the addon loaded", linuxOnly, async () => {
  function loadWithOneDescriptor() {
    const { closeSync, openSync } = require("node:fs");
    const taken = [];
    try {
      for (;;) taken.push(openSync("/dev/null"));
    } catch {}
    closeSync(taken.pop());
    require("mcpdual");
    for (const descriptor of taken) closeSync(descriptor);
  }
  const args = programAfter(`(${loadWithOneDescriptor})()`, watchedDescriptors, stdio("modern"));
  assert.equal(await output(args, { setup: "ulimit -n 128" }), "slept [] []\n");
});

test("two copies of the package in one thread each get their own answers", async () => {
  async function main(first, target) {
    for (const path of Object.keys(require.cache)) delete require.cache[path];
    async function echo({ Client }, text) {
      return (await new Client(target).callTool({ name: "echo", arguments: { text } })).content[0].text;
    }
    console.log(...(await Promise.all([echo(first, "first"), echo(require("mcpdual"), "second")])));
  }
  assert.equal(await output(program(main, stdio("modern"))), "first second\n");
});

for (const [transport, start] of transports) {
  test(`what follows an answer runs at once, in its caller's context, over ${transport}`, async (t) => {
    async function main({ Client }, target) {
      const user = new (require("node:async_hooks").AsyncLocalStorage)();
      const client = await Client.connect(target);
      process.on("uncaughtException", (error) => console.log(error.message));
      function onprogress() {
        setImmediate(() => console.log("next turn"));
        queueMicrotask(() => console.log("microtask", user.getStore()));
        process.nextTick(() => console.log("tick", user.getStore()));
      }
      await user.run("Ada", async () => {
        await client.callTool({ name: "progress", arguments: { steps: 1 } }, { onprogress });
        await new Promise(setImmediate);
        await client.callTool({ name: "inspect" });
        process.nextTick(() => require("node:assert").fail("uncaught"));
        await client.callTool({ name: "inspect" });
        console.log("still", user.getStore());
      });
    }
    const printed = await output(program(main, await start(t, "modern")));
    assert.equal(printed, "tick Ada\nmicrotask Ada\nnext turn\nuncaught\nstill Ada\n");
  });

  test(`an answer that came in time is no timeout though the host was busy, over ${transport}`, async (t) => {
    async function main({ Client }, target) {
      const client = await Client.connect(target);
      for (let n = 0; n < 5; n++) await client.callTool({ name: "inspect" });
      const call = client.callTool({ name: "sleep", arguments: { ms: 20 } }, { timeout: 1000 });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
      console.log((await call).content[0].text);
    }
    assert.equal(await output(program(main, await start(t, "modern"))), "slept\n");
  });
}
