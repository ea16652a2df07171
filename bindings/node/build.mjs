// Builds the addon with cargo and puts it in addons/. With --pack FOLDER, also leaves the package's tarball there.
// Usage: node build.mjs [--debug] [--pack FOLDER]

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string[]} args @param {NodeJS.ProcessEnv} [env] */
function cargo(args, env) {
  try {
    const stdio = /** @type {const} */ (["ignore", "pipe", "inherit"]);
    return execFileSync("cargo", args, { cwd: root, env, encoding: "utf8", maxBuffer: Infinity, stdio: [...stdio] });
  } catch (error) {
    const isMissing = /** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT";
    console.error(isMissing ? "Building mcpdual needs Rust, and cargo is not on PATH." : "cargo failed: see above.");
    process.exit(1);
  }
}

/** @param {boolean} debug */
function build(debug) {
  const isMusl = /^host: .*musl/m.test(cargo(["--version", "--verbose"]));
  const env = { ...process.env };
  // Rust links musl statically by default, which rules out a shared library.
  if (isMusl) env.RUSTFLAGS = `${env.RUSTFLAGS ?? ""} -C target-feature=-crt-static`;

  const flags = ["--locked", "--package=mcpdual-node", "--message-format=json-render-diagnostics"];
  const library = cargo(["build", ...flags, `--profile=${debug ? "dev" : "release"}`], env)
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .flatMap((line) => JSON.parse(line).filenames ?? [])
    .find((file) => /mcpdual_node\.(so|dylib|dll)$/.test(file));

  const folder = join(root, "bindings/node/addons");
  const addon = join(folder, `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}.node`);
  mkdirSync(folder, { recursive: true });
  // Writing over a library would crash the processes that have it loaded.
  rmSync(addon, { force: true });
  copyFileSync(library, addon);
}

/** Packs a copy with no `prepare` script, so that neither packing nor installing builds anything. @param {string} folder */
function pack(folder) {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const stage = mkdtempSync(join(tmpdir(), "mcpdual-"));
  try {
    for (const path of manifest.files) cpSync(join(root, path), join(stage, path), { recursive: true });
    copyFileSync(join(root, "docs/node.md"), join(stage, "README.md"));
    writeFileSync(join(stage, "package.json"), JSON.stringify(manifest, null, 2));
    const tarball = execSync("npm pack --loglevel=error", { cwd: stage, encoding: "utf8" }).trim();
    cpSync(join(stage, tarball), join(folder, tarball));
  } finally {
    rmSync(stage, { recursive: true });
  }
}

const { values } = parseArgs({ options: { debug: { type: "boolean" }, pack: { type: "string" } } });
build(values.debug ?? false);
if (values.pack) pack(values.pack);
