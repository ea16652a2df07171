import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { call, connect, data, failure, http, stats, stdio, text, transports } from "./helpers.mjs";

const returning = (client, json) => data(client, "raw", { json: `{"structuredContent":${json}}` });
const roundTrip = async (client, value) => (await data(client, "typed", { array: [value] })).array[0];

test("an integer is a BigInt exactly when a number cannot be trusted with it", async (t) => {
  const client = await connect(t, stdio("modern"));
  const cases = {
    "[9007199254740991,-9007199254740991]": [Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER],
    "[9007199254740992,-9007199254740993]": [2n ** 53n, -(2n ** 53n) - 1n],
    "[ 1180591620717411303425\t, 1 ]": [2n ** 70n + 1n, 1],
    "[0.12345678901234567890,12345678901234567890.5,12345678901234567890e1]": [
      0.12345678901234568, 1.2345678901234567e19, 1.2345678901234568e20,
    ],
    '["[12345678901234567890]","\\":12345678901234567890,","\\\\",12345678901234567890]': [
      "[12345678901234567890]",
      '":12345678901234567890,',
      "\\",
      12345678901234567890n,
    ],
  };
  for (const [json, expected] of Object.entries(cases)) assert.deepEqual(await returning(client, json), expected);

  const odd = await returning(client, '{"__proto__":12345678901234567890}');
  assert.deepEqual(Object.entries(odd), [["__proto__", 12345678901234567890n]]);
});

for (const [transport, start] of transports) {
  test(`no string from a server passes for a BigInt over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const values = await returning(client, '["\\ud800123","\\uD800-1","\\ud800\\udc00",12345678901234567890]');
    assert.deepEqual(values, ["\ufffd123", "\ufffd-1", "\u{10000}", 12345678901234567890n]);
  });
}

test("any value comes back as it was sent", async (t) => {
  const client = await connect(t, stdio("modern"));
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const some = (most, make) => Array.from({ length: below(most) }, make);
  const digits = () => `${below(2) ? "-" : ""}${1 + below(9)}${some(30, () => below(10)).join("")}`;
  const pieces = ['"', "\\", ":", ",", "[", "]", "}", " ", "é", "😀", "\n"];
  const string = () => some(8, () => (below(3) ? pieces[below(pieces.length)] : digits())).join("");
  const integer = (written) => (Number.isSafeInteger(Number(written)) ? Number(written) : BigInt(written));
  const value = (depth) =>
    [
      string,
      () => integer(digits()),
      () => below(1e9) / 7,
      () => null,
      () => some(6, () => value(depth + 1)),
      () => Object.fromEntries(some(6, () => [string(), value(depth + 1)])),
    ][below(depth < 3 ? 6 : 4)]();
  for (let round = 0; round < 300; round++) {
    const sent = some(6, () => value(0));
    assert.deepEqual(await roundTrip(client, sent), sent);
  }
});

test("a BigInt stays an integer where the program has given BigInt a toJSON", async (t) => {
  const client = await connect(t, stdio("modern"));
  BigInt.prototype.toJSON = () => "text";
  t.after(() => delete BigInt.prototype.toJSON);
  assert.deepEqual(await roundTrip(client, [2n ** 64n, 5n]), [2n ** 64n, 5]);
});

test("toJSON, instances, another realm's objects and undefined members are written as JSON.stringify would", async (t) => {
  const client = await connect(t, stdio("modern"));
  const instance = new (class {
    x = 1;
    gone = undefined;
  })();
  const sent = [new Date(0), instance, runInNewContext("({ list: [1] })"), { toJSON: () => 2n ** 64n }];
  assert.deepEqual(await roundTrip(client, sent), ["1970-01-01T00:00:00.000Z", { x: 1 }, { list: [1] }, 2n ** 64n]);
});

test("a value that JSON would change is refused, by name", async (t) => {
  const client = await connect(t, stdio("modern"));
  const cycle = {};
  cycle.bad = [cycle, cycle];
  const values = [NaN, Infinity, [-Infinity], [undefined], () => {}, Symbol(), new Map(), new Set(), Promise.resolve()];
  for (const bad of [...values, Buffer.from("x"), new Uint8Array(1), new Date(NaN), { toJSON: () => NaN }, cycle]) {
    await failure(call(client, "typed", { object: { bad } }), "config", /^"bad" holds .+, which JSON cannot carry$/);
  }
});

const nested = (levels) => Array.from({ length: levels }).reduce((inner) => [inner], 1);

test("arguments nest as deep as the limit and no deeper", async (t) => {
  const client = await connect(t, stdio("modern"));
  // The parameters, the arguments and their array are three levels.
  assert.deepEqual(await roundTrip(client, nested(253)), nested(253));
  for (const levels of [254, 200_000]) {
    assert.equal((await failure(roundTrip(client, nested(levels)), "limit", /256 levels/)).outcomeUnknown, false);
  }
  assert.equal((await stats(client)).runs.typed, 1);
});

for (const [transport, start] of transports) {
  test(`a result nests as deep as the limit and no deeper over ${transport}`, async (t) => {
    const client = await connect(t, start(t, "modern"));
    const arrays = (levels) => returning(client, `${"[".repeat(levels)}1${"]".repeat(levels)}`);
    const beside = text(client, "echo", { text: "hi" });
    for (const levels of [256, 200_000]) {
      assert.equal((await failure(arrays(levels), "limit", /256 levels/)).outcomeUnknown, true);
    }
    assert.equal(await beside, "hi");
    assert.deepEqual(structuredClone(await arrays(255)), JSON.parse(JSON.stringify(nested(255))));
  });
}

test("large text arrives whole, both ways", async (t) => {
  const client = await connect(t, http(t, "modern"));
  for (const unit of ["x", "é", '漢\n"😀']) {
    const sent = unit.repeat(200_000);
    assert.ok((await text(client, "echo", { text: sent })) === sent);
  }
});
