/// <reference lib="esnext.disposable" />

import type { AuthorizationRequest, LoginResult, LogoutResult } from "./auth.js";
import type { GroupList, GroupOptions, GroupSource, GroupStatus, OnServer, StatusParams } from "./group.js";
import type { Abortable, CallOptions, ClientOptions, ListOptions, ManualOptions, Target } from "./options.js";
import type * as mcp from "./protocol.js";

export type * from "./auth.js";
export type * from "./group.js";
export type * from "./options.js";
export type * from "./protocol.js";

/** This release of mcpdual. */
export const version: string;

/** What `resume` adds to a call's parameters. */
export type Answers = { inputResponses: Record<string, mcp.ElicitResult> };

/** A call that a server may answer with questions. Only one that takes its rounds by hand can return them. */
interface WithRounds<Params, Result> {
  (params: Params & Answers, options?: CallOptions | ManualOptions): Promise<Result | mcp.InputRequired>;
  (params: Params, options: ManualOptions): Promise<Result | mcp.InputRequired>;
  (params: Params, options?: CallOptions): Promise<Result>;
}

/** The official SDK 1.x has the options third, after a schema that mcpdual has no use for. */
interface WithOptionsThird<Params, Result> {
  (
    params: Params & Answers,
    schema: undefined,
    options?: CallOptions | ManualOptions,
  ): Promise<Result | mcp.InputRequired>;
  (params: Params, schema: undefined, options: ManualOptions): Promise<Result | mcp.InputRequired>;
  (params: Params, schema: undefined, options?: CallOptions): Promise<Result>;
}

/** What a client and a group both do. Each method rejects with an `McpError`, or with what your own handler threw. */
export interface Operations extends AsyncDisposable {
  /** Reaches the server and detects its era now. Any other call does so when it has to. */
  connect(options?: CallOptions): Promise<void>;
  /** Fails the calls in flight, and ends the server's process or our session. Closing twice does no harm. */
  close(): Promise<void>;
  /** Every page of the tools. */
  listTools(params?: mcp.ListParams, options?: ListOptions): Promise<mcp.ListToolsResult>;
  /** Calls a tool, and never twice. A tool that fails gives a result with `isError`. */
  callTool: WithOptionsThird<mcp.CallToolParams, mcp.CallToolResult> &
    WithRounds<mcp.CallToolParams, mcp.CallToolResult>;
  /** Every page of the resources. */
  listResources(params?: mcp.ListParams, options?: ListOptions): Promise<mcp.ListResourcesResult>;
  /** Every page of the resource templates. */
  listResourceTemplates(params?: mcp.ListParams, options?: ListOptions): Promise<mcp.ListResourceTemplatesResult>;
  readResource: WithRounds<mcp.ReadResourceParams, mcp.ReadResourceResult>;
  /** Every page of the prompts. */
  listPrompts(params?: mcp.ListParams, options?: ListOptions): Promise<mcp.ListPromptsResult>;
  getPrompt: WithRounds<mcp.GetPromptParams, mcp.GetPromptResult>;
  /** Suggests values for an argument of a prompt or a resource template. */
  complete(params: mcp.CompleteParams, options?: CallOptions): Promise<mcp.CompleteResult>;
}

declare const Operations: abstract new () => Operations;

/**
 * A connection to one server, in whichever era it speaks. Any number of calls can run at once.
 *
 * A pending call keeps the process alive, and an idle client does not. A client that is garbage-collected, or still
 * open at exit, closes itself.
 */
export class Client extends Operations {
  /** Checks the target and the options. Nothing is started or sent until the first call. */
  constructor(target: Target, options?: ClientOptions);
  /** Makes a client and connects it. `signal` cancels only this. */
  static connect(target: Target, options?: ClientOptions & Abortable): Promise<Client>;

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

  /** The server's versions, capabilities and instructions, in both eras. */
  discover(options?: CallOptions): Promise<mcp.DiscoverResult>;
  /**
   * Subscribes to a modern server's changes, and resolves once it has acknowledged. A legacy server is `unsupported`.
   * `signal` lasts for the whole subscription.
   */
  listen(filter: mcp.Filter, options?: CallOptions): Promise<Subscription>;
  /** Sends an extension's request, and never twice. What 2026-07-28 deprecates or removes is `unsupported`. */
  request<T = Record<string, unknown>>(request: mcp.RawRequest, options?: CallOptions | ManualOptions): Promise<T>;

  /** Logs in now, even if there is a login already. It needs `browser`, `onauthorize` or client credentials. */
  login(options?: CallOptions): Promise<LoginResult>;
  /** Starts a login, and gives the URL to send the user to. Any login so far stays until this one is finished. */
  beginLogin(options?: CallOptions): Promise<AuthorizationRequest>;
  /** Finishes a login with the URL that the browser was redirected to. Any client with the same store can do so. */
  finishLogin(redirect: string | URL, options?: CallOptions): Promise<LoginResult>;
  /** Finishes a login when the browser returns to loopback. It is `cancelled` if `finishLogin` succeeds first. */
  waitForLogin(options?: CallOptions): Promise<LoginResult>;
  /** Forgets this server's login, in the store too. Its tokens are not revoked. */
  logout(options?: CallOptions): Promise<LogoutResult>;
}

/**
 * All the servers of a config file as one catalogue. One that is slow, dead or wants a login never hides the rest.
 *
 * Tools and prompts are named `server__name`. Each item's `_meta` has its server under `mcpdual/server`, and a tool's
 * or prompt's own name under `mcpdual/name`.
 */
export class Group extends Operations {
  /** Reads the file and checks the options. Nothing is started until the first call. */
  constructor(source: GroupSource, options?: GroupOptions);
  /** Makes a group, and waits until each server has answered or failed, or `wait` is over. `signal` cancels only this. */
  static connect(source: GroupSource, options?: GroupOptions & Abortable): Promise<Group>;

  /** The servers' names, in the order of the file. */
  readonly servers: string[];
  /** How each server is doing. It starts them if need be. */
  status(params?: StatusParams, options?: CallOptions): Promise<GroupStatus>;
  /** One server's own client, as for logging in or listening. It has the group's handlers, and closes with it. */
  client(server: string): Client;
  listTools(params?: mcp.ListParams, options?: ListOptions): Promise<GroupList<mcp.ListToolsResult>>;
  listResources(params?: mcp.ListParams, options?: ListOptions): Promise<GroupList<mcp.ListResourcesResult>>;
  listResourceTemplates(
    params?: mcp.ListParams,
    options?: ListOptions,
  ): Promise<GroupList<mcp.ListResourceTemplatesResult>>;
  listPrompts(params?: mcp.ListParams, options?: ListOptions): Promise<GroupList<mcp.ListPromptsResult>>;
  /** Reads from the one server that lists the URI or a template for it, or else from `server`. */
  readResource: WithRounds<mcp.ReadResourceParams & OnServer, mcp.ReadResourceResult>;
  complete(params: mcp.CompleteParams & OnServer, options?: CallOptions): Promise<mcp.CompleteResult>;
}

/** A server's changes, for `for await`. Leaving the loop ends the subscription. */
export interface Subscription extends AsyncIterable<mcp.Notification>, AsyncDisposable {
  /** The part of the filter that the server agreed to. */
  readonly notifications: mcp.Filter;
  /** Ends the subscription, and any loop over it. */
  close(): Promise<void>;
}

/**
 * The parameters that continue `round`, with an answer for each of its `inputRequests`. Pass them to the method that
 * returned it, on any client of that server. `params` are those of the first call.
 */
export function resume<Params extends object>(
  params: Params,
  round: mcp.InputRequired,
  answers: Record<string, mcp.ElicitResult>,
): Params & Answers;

/**
 * Reports which protocol versions a server supports, and how each is known. A server that cannot be reached or judged
 * gives a report too, with the cause in `error`.
 */
export function probe(target: Target, options?: ClientOptions & Abortable): Promise<ProbeReport>;

export type ProbeReport = {
  /** What a client will use. */
  era: mcp.Era | "unknown";
  protocolVersion: string | null;
  /** Newest first. */
  supportedVersions: string[];
  /** Every version that mcpdual knows or the server lists, newest first. */
  versions: VersionSupport[];
  /** Whether it refuses requests without its legacy session, if that could be told. */
  sessionRequired: boolean | null;
  capabilities: mcp.ServerCapabilities | null;
  serverInfo: mcp.Implementation | null;
  serverInfoSelfReported: true;
  instructions: string | null;
  /** Why the era is unknown. */
  error: ErrorJson | null;
};

export type VersionSupport = {
  version: string;
  supported: boolean | null;
  evidence: "listed" | "confirmed" | "refused" | "unknown";
  detail: string;
};

export type ErrorKind =
  | "config"
  | "connection"
  | "timeout"
  | "cancelled"
  | "closed"
  | "http"
  | "auth"
  | "protocol"
  | "version"
  | "limit"
  | "unsupported"
  | "legacy_session_required"
  | "legacy_session_expired"
  | "internal";

/** Every failure. Its message names the cause, holds no secret, and is safe to print on a terminal. */
export class McpError extends Error {
  constructor(kind: ErrorKind, message: string, details?: McpErrorDetails);
  /** Stays the same from release to release. */
  readonly kind: ErrorKind;
  /** Whether a tool call or raw request may have run although it failed. */
  readonly outcomeUnknown: boolean;
  /** The code of the server's JSON-RPC error. */
  readonly code?: number;
  /** The data of the server's JSON-RPC error, with secrets masked. */
  readonly data?: unknown;
  /** The HTTP status, when it was not a success. */
  readonly status?: number;
  /** How long the server's `Retry-After` header asks us to wait. */
  readonly retryAfterMs?: number;
  /** The exit code of a stdio server that ended, or minus the number of the signal that ended it. */
  readonly exitStatus?: number;
  /** The end of what a stdio server wrote to stderr, with secrets masked. */
  readonly stderr?: string;
  toJSON(): ErrorJson;
}

type ErrorFields = Pick<
  McpError,
  "outcomeUnknown" | "code" | "data" | "status" | "retryAfterMs" | "exitStatus" | "stderr"
>;
export type McpErrorDetails = Partial<ErrorFields> & { cause?: unknown };
/** An error as plain data. */
export type ErrorJson = ErrorFields & { kind: ErrorKind; message: string };

export type LogLevel = "error" | "warn" | "info" | "debug";
export type Logger = (level: LogLevel, message: string) => void;

/**
 * Sends mcpdual's log to `logger`, from `level` up (`"info"` by default), or with `null` turns it off again. The log
 * and its level belong to the whole process, so set a logger in one thread only.
 */
export function setLogger(logger: Logger | null, level?: LogLevel): void;
