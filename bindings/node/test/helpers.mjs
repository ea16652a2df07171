// Fixture servers and child programs. `t` is the test, which cleans up after them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, McpError } from "mcpdual";

export const fixture = process.env.MCPDUAL_FIXTURE;
export const isSoak = Boolean(process.env.MCPDUAL_SOAK);
export const linuxOnly = { skip: process.platform !== "linux" };

export const stdio = (kind, ...flags) => ({ command: fixture, args: [kind, ...flags] });

export async function http(t, kind, ...flags) {
  const server = spawn(fixture, [kind, "--http", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => server.stdin.end());
  const [url] = await once(createInterface({ input: server.stdout }), "line");
  return { url };
}

/** Each transport's name, and a function that gives a target on it. */
export const transports = Object.entries({ stdio: async (_, ...args) => stdio(...args), http });

/** Plays the user at a login's page, and gives the URL that the browser would go to next. */
export const consent = async ({ url }) => (await fetch(url, { redirect: "manual" })).headers.get("location");
/** Controls the authorization server of a fixture, and gives its counts. */
export const authority = async ({ url }, path) => (await fetch(new URL(`/oauth/test/${path}`, url))).json();

export const script = (...rules) => ["--script", JSON.stringify(rules)];

export async function connect(t, target, options) {
  const client = await Client.connect(await target, options);
  t.after(() => client.close());
  return client;
}

export const call = (client, name, args, options) => client.callTool({ name, arguments: args }, options);
export const text = async (...args) => (await call(...args)).content[0].text;
export const data = async (...args) => (await call(...args)).structuredContent;
/** Waits until the server's counts reach `until`, and gives them. */
export const stats = (client, until) => data(client, "stats", { until });

/** The McpError that `promise` must reject with. */
export async function failure(promise, kind, message = /./) {
  const error = await promise.then(
    () => assert.fail(`expected the error ${kind}`),
    (error) => error,
  );
  assert.ok(error instanceof McpError, error);
  assert.equal(error.kind, kind, error.message);
  assert.match(error.message, message);
  return error;
}

export function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

export function folder(t, parent = tmpdir()) {
  const path = mkdtempSync(join(parent, "mcpdual-test-"));
  t.after(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export const recorded = (file) => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** For what has no event to wait on. */
export async function eventually(condition) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(20)) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
  }
}

/** Runs Node to its end. `setup` is a shell command that comes first, such as a `ulimit`. */
export async function node(args, { setup, ...options } = {}) {
  const [command, ...rest] = [
    ...(setup ? ["bash", "-c", `${setup} && exec "$@"`, "-"] : []),
    process.execPath,
    ...args,
  ];
  const child = spawn(command, rest, {
    timeout: isSoak ? 900_000 : 120_000,
    stdio: ["ignore", "pipe", "pipe"],
    ...options,
  });
  const read = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
  const [stdout, stderr, [code, signal]] = await Promise.all([
    read(child.stdout),
    read(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, status: code ?? signal };
}

/** Runs Node, which must succeed and write nothing to stderr, and gives its output. */
export async function output(args, options) {
  const { stdout, ...end } = await node(args, options);
  assert.deepEqual(end, { stderr: "", status: 0 });
  return stdout;
}

/** The arguments that make Node run `main(mcpdual, ...args)`. It is sent as text, with only `isRunning` beside it. */
export const program = (main, ...args) => [
  "-e",
  `${isRunning};(${main})(require("mcpdual"), ...${JSON.stringify(args)})`,
];
