import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import * as imported from "mcpdual";
import { folder } from "./helpers.mjs";

const require = createRequire(import.meta.url);
const installed = dirname(require.resolve("mcpdual/package.json"));
const manifest = JSON.parse(readFileSync(join(installed, "package.json")));

test("import, require and the package's folder all give the same things", () => {
  const { default: whole, ...named } = imported;
  assert.equal(require("mcpdual"), whole);
  assert.equal(require(installed), whole);
  assert.deepEqual(named, whole);
});

test("the package has the core's version, and no script or dependency", () => {
  assert.deepEqual(
    [manifest.version, manifest.scripts, manifest.dependencies],
    [imported.version, undefined, undefined],
  );
});

test("without an addon for this platform, the loader says how to build one", (t) => {
  const copy = folder(t);
  cpSync(installed, copy, { recursive: true, filter: (path) => !path.endsWith(".node") });
  assert.throws(() => require(copy), new RegExp(`no addon that loads on ${process.platform}-.*install Rust`));
});
