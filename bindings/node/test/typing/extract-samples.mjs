// Writes each JavaScript sample of a page to a file of its own, for tsc to check.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [folder, page] = process.argv.slice(2);
const samples = [...readFileSync(page, "utf8").matchAll(/^```js\n(.*?)^```$/gms)];
assert.ok(samples.length > 0, `${page} has no sample`);
mkdirSync(folder, { recursive: true });
for (const [at, [, code]] of samples.entries()) writeFileSync(join(folder, `sample-${at + 1}.mjs`), code);
