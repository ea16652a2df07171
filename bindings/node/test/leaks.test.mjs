import assert from "node:assert/strict";
import { test } from "node:test";
import { isSoak, linuxOnly, output, program, transports } from "./helpers.mjs";

const counts = isSoak
  ? { calls: 100_000, cancellations: 10_000, connects: 1000 }
  : { calls: 1000, cancellations: 100, connects: 20 };

/** Prints what the process holds after a fifth of the work, which warms it up, and after all of it. */
async function main({ Client }, target, counts) {
  const { readdirSync, readFileSync } = require("node:fs");
  const sleep = require("node:timers/promises").setTimeout;
  const text = "x".repeat(4096);

  async function repeat(times, step) {
    let left = times;
    const lane = async () => {
      while (left-- > 0) await step();
    };
    await Promise.all(Array.from({ length: 8 }, lane));
  }

  async function work(share) {
    const client = await Client.connect(target);
    const { signal } = new AbortController();
    const echo = async (client) => {
      const { content } = await client.callTool({ name: "echo", arguments: { text } }, { signal });
      require("node:assert").equal(content[0].text, text);
    };
    await repeat(counts.calls * share, () => echo(client));
    await repeat(counts.cancellations * share, () => {
      const controller = new AbortController();
      const options = { signal: controller.signal, onprogress: () => controller.abort() };
      return require("node:assert").rejects(client.callTool({ name: "hang" }, options), { kind: "cancelled" });
    });
    await repeat(counts.connects * share, async () => {
      const other = await Client.connect(target);
      await echo(other);
      await other.close();
    });
    await client.close();
  }

  async function held() {
    for (let n = 0; n < 3; n++) await sleep(20, gc());
    const threads = readdirSync("/proc/self/task");
    const status = (pid) => {
      try {
        return readFileSync(`/proc/${pid}/status`, "utf8");
      } catch {
        return "";
      }
    };
    const { rss, heapUsed, heapTotal } = process.memoryUsage();
    return {
      descriptors: readdirSync("/proc/self/fd").length,
      threads: threads.length,
      children: readdirSync("/proc").filter((pid) => status(pid).includes(`\nPPid:\t${process.pid}\n`)).length,
      heapKiB: heapUsed >> 10,
      nativeKiB: (rss - heapTotal) >> 10,
    };
  }

  await work(0.2);
  const before = await held();
  await work(1);
  let after = await held();
  // The last connections and idle threads end in the background.
  const isOver = (name) => after[name] > before[name];
  for (const end = Date.now() + 45_000; ["descriptors", "threads"].some(isOver) && Date.now() < end; )
    after = await held();
  console.log(JSON.stringify({ before, after }));
}

for (const [transport, start] of transports) {
  test(`calls, cancellations and connects leave nothing behind over ${transport}`, linuxOnly, async (t) => {
    const printed = await output(["--expose-gc", ...program(main, await start(t, "modern"), counts)]);
    t.diagnostic(printed.trim());
    const { before, after } = JSON.parse(printed);
    assert.equal(after.children, 0);
    for (const [name, slack] of Object.entries({ descriptors: 0, threads: 0, heapKiB: 1024, nativeKiB: 16_384 })) {
      assert.ok(after[name] <= before[name] + slack, `${name} grew from ${before[name]} to ${after[name]}`);
    }
  });
}
