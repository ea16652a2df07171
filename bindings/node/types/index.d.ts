/// <reference lib="esnext.disposable" />

import type * as mcp from "./all.js";

export type * from "./all.js";

/** This release of mcpdual. */
export const version: string;

declare const ClientBase: abstract new () => mcp.ClientMethods;
declare const GroupBase: abstract new () => mcp.GroupMethods;

/**
 * A connection to one server, in whichever era it speaks. Any number of calls can run at once.
 *
 * A pending call keeps the process alive, and an idle client does not. A client that is garbage-collected, or still
 * open at exit, closes itself.
 */
export class Client extends ClientBase {
  /** Checks the target and the options. Nothing is started or sent until the first call. */
  constructor(target: mcp.Target, options?: mcp.ClientOptions);
  /** Makes a client and connects it. `signal` cancels only this. */
  static connect(target: mcp.Target, options?: mcp.ClientOptions & mcp.Abortable): Promise<Client>;

  /** The server's era, once connected. */
  readonly era: mcp.Era | null;
  /** The version in use, once connected. It is unknown on a session that the caller supplied, unless it is pinned. */
  readonly protocolVersion: string | null;
  /**
   * The id of the legacy session in use, which is a secret.
   *
   * Protocol 2026-07-28 removed sessions, so modern servers have none, and this will go away with the legacy edge.
   * Servers that need a GET stream, resumption or server-to-client requests will not work even with a session.
   */
  readonly legacySessionId: string | null;

  /** Finishes a login when the browser returns to loopback. It is `cancelled` if `finishLogin` succeeds first. */
  waitForLogin(options?: mcp.CallOptions): Promise<mcp.LoginResult>;
}

/**
 * All the servers of a config file as one catalogue. One that is slow, dead or wants a login never hides the rest.
 *
 * Tools and prompts are named `server__name`. Each item's `_meta` has its server under `mcpdual/server`, and a tool's
 * or prompt's own name under `mcpdual/name`.
 */
export class Group extends GroupBase {
  /** Reads the file and checks the options. Nothing is started until the first call. */
  constructor(source: mcp.GroupSource, options?: mcp.GroupOptions);
  /** Makes a group, and waits until each server has answered or failed, or `wait` is over. `signal` cancels only this. */
  static connect(source: mcp.GroupSource, options?: mcp.GroupOptions & mcp.Abortable): Promise<Group>;

  /** The servers' names, in the order of the file. */
  readonly servers: string[];
  /** One server's own client, as for logging in or listening. It has the group's handlers, and closes with it. */
  client(server: string): Client;
}

/**
 * The parameters that continue `round`, with an answer for each of its `inputRequests`. Pass them to the method that
 * returned it, on any client of that server. `params` are those of the first call.
 */
export function resume<Params extends object>(
  params: Params,
  round: mcp.InputRequired,
  answers: Record<string, mcp.ElicitResult>,
): Params & mcp.Answers;

/**
 * Reports which protocol versions a server supports, and how each is known. A server that cannot be reached or judged
 * gives a report too, with the cause in `error`.
 */
export function probe(target: mcp.Target, options?: mcp.ClientOptions & mcp.Abortable): Promise<mcp.ProbeReport>;

declare const ErrorWithFields: abstract new () => Error & Readonly<Omit<mcp.ErrorJson, "message">>;

/** Every failure. Its message names the cause, holds no secret, and is safe to print on a terminal. */
export class McpError extends ErrorWithFields {
  constructor(kind: mcp.ErrorKind, message: string, details?: McpErrorDetails);
  toJSON(): mcp.ErrorJson;
}

export type McpErrorDetails = Partial<Omit<mcp.ErrorJson, "kind" | "message">> & { cause?: unknown };

export type LogLevel = "error" | "warn" | "info" | "debug";
export type Logger = (level: LogLevel, message: string) => void;

/**
 * Sends mcpdual's log to `logger`, from `level` up (`"info"` by default), or with `null` turns it off again. The log
 * and its level belong to the whole process, so set a logger in one thread only.
 */
export function setLogger(logger: Logger | null, level?: LogLevel): void;
