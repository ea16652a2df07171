import assert from "node:assert/strict";
import { test } from "node:test";
import { call, connect, failure, stats, stdio, transports } from "./helpers.mjs";

const filter = { toolsListChanged: true };

async function drained(subscription) {
  const events = [];
  for await (const event of subscription) events.push(event);
  return events;
}

for (const [transport, start] of transports) {
  test(`a loop gets the events in order, and leaving it unsubscribes, over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const wanted = { ...filter, resourceSubscriptions: ["fixture://text"] };
    const subscription = await client.listen(wanted);
    assert.deepEqual(subscription.notifications, wanted);
    await call(client, "notify");
    const seen = [];
    for await (const { method, params, missed } of subscription) {
      if (seen.push([method, params.uri, missed]) === 2) break;
    }
    assert.deepEqual(seen, [
      ["notifications/tools/list_changed", undefined, false],
      ["notifications/resources/updated", "fixture://text", false],
    ]);
    await stats(client, { listeners: 0 });
  });

  test(`a broken stream is reported and goes on, and a finished one ends the loop, over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const events = (await client.listen(filter))[Symbol.asyncIterator]();
    await call(client, "break_streams");
    assert.equal((await events.next()).value.missed, true);
    await call(client, "notify");
    assert.equal((await events.next()).value.method, "notifications/tools/list_changed");
    await call(client, "break_streams", { graceful: true });
    assert.equal((await events.next()).done, true);
  });
}

test("disposing the subscription or closing the client ends a loop that is waiting", async (t) => {
  const client = await connect(t, stdio("modern"));
  for (const end of [(subscription) => subscription[Symbol.asyncDispose](), () => client.close()]) {
    const subscription = await client.listen(filter);
    const loop = drained(subscription);
    await end(subscription);
    assert.deepEqual(await loop, []);
  }
});

test("a signal ends the subscription, whether or not a loop is waiting", async (t) => {
  const client = await connect(t, stdio("modern"));
  const controller = new AbortController();
  const listen = () => client.listen(filter, { signal: controller.signal });
  const [idle, busy] = [await listen(), await listen()];
  const loop = failure(drained(busy), "cancelled");
  controller.abort("enough");
  assert.equal((await loop).cause, "enough");
  await stats(client, { listeners: 0 });
  await failure(drained(idle), "cancelled");
});

test("a legacy server is unsupported", async (t) => {
  await failure((await connect(t, stdio("legacy"))).listen(filter), "unsupported");
});
