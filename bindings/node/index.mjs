// The same classes as `require` gives. Importing index.js instead would make Node scan its source first.
import { createRequire } from "node:module";

/** @type {typeof import("./types/index.js")} */
const mcpdual = createRequire(import.meta.url)("./index.js");

export const { Client, Group, McpError, probe, resume, setLogger, version } = mcpdual;
export default mcpdual;
