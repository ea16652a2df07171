// Every type, for the files here to import. What is under generated/ comes from the core, and the rest builds on it.

export type * from "./auth.js";
export type * from "./generated/operations.js";
export type * from "./generated/options.js";
export type * from "./generated/protocol.js";
export type * from "./group.js";
export type * from "./operations.js";
export type * from "./options.js";
export type * from "./protocol.js";
