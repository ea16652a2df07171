import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client, setLogger } from "mcpdual";
import { authority, connect, consent, deferred, failure, folder, http, text } from "./helpers.mjs";

const SECRET = /fixture-(access-|refresh-|code-|token|secret)/;
const redirectUri = "https://app.example.com/callback";
const echoes = async (client) => assert.equal(await text(client, "echo", { text: "hi" }), "hi");

class Store {
  values = new Map();
  async load(key) {
    return this.values.get(key);
  }
  async save(key, value) {
    return value === null ? this.values.delete(key) : this.values.set(key, value);
  }
}

for (const era of ["modern", "legacy"]) {
  test(`a desktop login, one refresh for many calls, more scopes and a logout, on a ${era} server`, async (t) => {
    const log = [];
    setLogger((_, message) => log.push(message), "debug");
    t.after(() => setLogger(null));
    const target = await http(t, era, "--auth");
    const file = join(folder(t), "logins.json");
    // The response that `fetch` gives is no redirect URL, so the browser is awaited on loopback.
    const client = await connect(t, target, { auth: { file, onauthorize: ({ url }) => fetch(url) } });
    assert.equal(client.era, era);
    assert.equal(statSync(file).mode & 0o777, 0o600);

    await authority(target, "expire");
    await Promise.all(Array.from({ length: 10 }, () => echoes(client)));
    const { logins, refreshes } = await authority(target, "counts");
    assert.deepEqual({ logins, refreshes }, { logins: 1, refreshes: 1 });

    await authority(target, "demand?scope=files");
    await echoes(client);
    await echoes(await connect(t, target, { auth: { file } }));
    assert.equal((await authority(target, "counts")).logins, 2);

    assert.deepEqual([await client.logout(), await client.logout()], [{ wasLoggedIn: true }, { wasLoggedIn: false }]);
    const error = await failure(Client.connect(target, { auth: { file } }).then(echoes), "auth");
    assert.ok(log.length > 0);
    assert.doesNotMatch(inspect([log, client, error], { showHidden: true, depth: null }), SECRET);
  });
}

test("a fixed token is sent, and a wrong one or none is the error auth", async (t) => {
  const target = await http(t, "modern", "--auth");
  await failure(Client.connect(target), "auth");
  const error = await failure(Client.connect(target, { auth: { token: "fixture-secret" } }), "auth");
  assert.equal(error.status, 401);
  assert.doesNotMatch(inspect(error), SECRET);
  await echoes(await connect(t, target, { auth: { token: "fixture-token" } }));
});

test("a token callback is asked again after a refusal, and when its token has expired", async (t) => {
  const target = await http(t, "modern", "--auth");
  const asked = [];
  const tokens = ["stale", { token: "fixture-token", expiresInMs: 0 }];
  async function tokenCallback({ resource, rejected }) {
    asked.push([resource, rejected]);
    return tokens.shift() ?? "fixture-token";
  }
  const client = await connect(t, target, { auth: { tokenCallback } });
  await Promise.all([echoes(client), echoes(client)]);
  assert.deepEqual(
    asked,
    [false, true, false].map((rejected) => [target.url, rejected]),
  );
});

test("a web login begins on one client and ends on another, through the host's store", async (t) => {
  const target = await http(t, "modern", "--auth");
  const auth = { redirectUri, store: new Store() };
  const [first, second] = [new Client(target, { auth }), new Client(target, { auth })];
  await failure(first.listTools(), "auth");
  const request = await first.beginLogin();
  assert.deepEqual([request.redirectUri, request.listening], [redirectUri, false]);
  const redirect = new URL(await consent(request));

  await failure(second.finishLogin(`${redirectUri}?code=1&state=forged`), "auth", /state/);
  await failure(second.finishLogin(), "config", /URL/);
  assert.deepEqual(await second.finishLogin(redirect), { issuer: new URL(target.url).origin, scopes: ["mcp"] });
  await authority(target, "expire");
  await echoes(first);
  assert.deepEqual([...auth.store.values.keys()], [target.url]);
  await first.logout();
  assert.equal(auth.store.values.size, 0);
});

test("a login by name takes a pasted redirect, or waits for the browser", async (t) => {
  const target = await http(t, "modern", "--auth");
  const pasting = new Client(target, { auth: { onauthorize: consent, scopes: ["mcp", "files"] } });
  assert.deepEqual((await pasting.login()).scopes.sort(), ["files", "mcp"]);
  await echoes(pasting);

  const waiting = new Client(target, { auth: {} });
  const { url, listening } = await waiting.beginLogin();
  assert.equal(listening, true);
  await Promise.all([waiting.waitForLogin(), fetch(url)]);
  await echoes(waiting);
});

test("client credentials need no person", async (t) => {
  const target = await http(t, "modern", "--auth");
  const auth = { grant: "client_credentials", clientId: "fixture-client", clientSecret: "fixture-secret" };
  await echoes(await connect(t, target, { auth }));
  assert.equal((await authority(target, "counts")).clientGrants, 1);
});

test("a handler that fails is the error auth, and the next call tries again", async (t) => {
  const target = await http(t, "modern", "--auth");
  const mine = new RangeError("the vault is shut");
  const failOnce = (then) => t.mock.fn(then, () => Promise.reject(mine), { times: 1 });
  const stores = ["load", "save"].map((name) =>
    Object.assign(new Store(), { [name]: failOnce(Store.prototype[name]) }),
  );
  for (const auth of [
    { tokenCallback: failOnce(() => "fixture-token") },
    { onauthorize: failOnce(consent) },
    ...stores.map((store) => ({ store, onauthorize: consent })),
  ]) {
    const client = new Client(target, { auth });
    assert.equal((await failure(client.listTools(), "auth", /the vault is shut/)).cause, mine);
    await echoes(client);
  }
  await failure(new Client(target, { auth: { tokenCallback() {} } }).listTools(), "auth", /no token/);
  const store = { load: () => Buffer.from("{}"), save() {} };
  await failure(new Client(target, { auth: { store } }).listTools(), "auth", /load must return a string/);
});

test("a signal ends a login that waits for its user", async (t) => {
  const [asked, controller] = [deferred(), new AbortController()];
  const onauthorize = (_, { signal }) => new Promise(() => asked.resolve(signal));
  const options = { auth: { onauthorize }, signal: controller.signal };
  const connecting = failure(Client.connect(await http(t, "modern", "--auth"), options), "cancelled");
  const signal = await asked.promise;
  controller.abort();
  await connecting;
  assert.equal(signal.aborted, true);
});

test("a mistake in auth names itself, and quotes no value", () => {
  for (const [auth, message] of [
    ["fixture-token", /auth must be an object/],
    [["fixture-token"], /auth must be an object/],
    [() => "fixture-token", /auth/],
    [{ token: undefined }, /token/],
    [{ token: "fixture-token", browser: true }, /only one/],
    [{ tokenCallback: "fixture-token" }, /tokenCallback must be a function/],
    [{ onAuthorize() {} }, /write onauthorize/],
    [{ store: new Map() }, /load and save/],
    [{ store: new Store(), file: "logins.json" }, /not both/],
    [{ secret: "fixture-secret" }, /no option called "secret"/],
  ]) {
    const isClear = (error) => error.kind === "config" && message.test(error.message) && !SECRET.test(error.message);
    assert.throws(() => new Client("http://127.0.0.1/mcp", { auth }), isClear, String(message));
  }
});
