// Targets and options. Durations are in milliseconds, and `undefined` is the same as leaving an option out.

import type { Auth } from "./auth.js";
import type { ConfigSource } from "./group.js";
import type { Elicitation, ElicitResult, Meta, Progress } from "./protocol.js";

export type Optional<T> = { [Name in keyof T]?: T[Name] | undefined };
type Variables = Record<string, string | number | boolean | undefined>;
export type HeaderValues = Variables | Headers | Map<string, string>;

export type HttpTarget = { url: string | URL };
/** A program to start, which speaks MCP on its stdin and stdout. No shell is involved. */
export type StdioTarget = { command: string } & Optional<{ args: readonly string[]; env: Variables; cwd: string }>;
/** One server of a config file, by its name there. */
export type ConfigTarget = ConfigSource & { server: string };
/** A bare string is a URL. */
export type Target = HttpTarget | StdioTarget | ConfigTarget | string | URL;

export type Abortable = Optional<{
  /** Cancels the call. It then rejects with the kind `cancelled`, whose `cause` is the signal's reason. */
  signal: AbortSignal;
}>;

export type HandlerContext = {
  /** Aborts if the call ends before the handler has answered. */
  signal: AbortSignal;
};
/** It may take as long as it likes, and use the same client. If it throws, that call alone fails with what it threw. */
export type Handler<Question, Answer> = (question: Question, context: HandlerContext) => Answer | PromiseLike<Answer>;

/** Options that belong to one transport are ignored on the other. */
export type ClientOptions = Optional<{
  /** `"auto"`, the default, detects the era. A date pins that version: no probe, and no fallback. */
  protocolVersion: string;
  /**
   * Keeps the session that a legacy HTTP server issues, renews it if it is lost, and deletes it on close.
   *
   * Off by default, and on for a server from a config file. Protocol 2026-07-28 removed sessions, so modern servers
   * ignore this, and it will go away with the legacy edge. Servers that need a GET stream, resumption or
   * server-to-client requests will not work even with it on.
   */
  legacySessions: boolean;
  /**
   * Uses a session that the caller owns, and turns `legacySessions` on. It is sent, but never deleted or replaced: its
   * loss is the error `legacy_session_expired`.
   *
   * Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away with the legacy edge.
   * Servers that need a GET stream, resumption or server-to-client requests will not work.
   */
  legacySessionId: string | null;
  /** The name and version that this client reports. The default is mcpdual's own. */
  clientInfo: { name: string; version: string };
  /** The extensions to declare to modern servers, each with its settings. */
  extensions: Record<string, object>;
  /** Answers a server's requests for input, and so declares the capability to modern servers. */
  onelicitation: Handler<Elicitation, ElicitResult>;
  /** Added to every HTTP request. */
  headers: HeaderValues;
  /** How to get a token. An `Authorization` header, of the client or of one call, takes its place. */
  auth: Auth;
  /** The URL of an HTTP or HTTPS proxy, or `""` for none. The default is what the proxy variables say. */
  proxy: string | URL;
  /** A PEM file of certificate authorities to trust beside the platform's. */
  caFile: string;
  /** A PEM file with the client's certificate chain, and its key unless `clientKey` is set. */
  clientCertificate: string;
  /** A PEM file with the key of the client's certificate. */
  clientKey: string;
  /** Uses HTTP/2 where the server's TLS offers it. On by default. */
  http2: boolean;
  /** How many HTTP connections this client's calls may use at once: 1,000. Further calls wait their turn. */
  maxConnections: number;
  /** How long an idle HTTP connection is kept for the next call: 120 s. */
  idleTimeout: number;
  /** Added to a stdio server's environment. */
  env: Variables;
  /** Gives a stdio server the whole environment, not only its path, home, locale, proxy, CA and system variables. */
  inheritEnv: boolean;
  /** The folder that a stdio server starts in. */
  cwd: string;
  /** The limit on starting or reaching the server and detecting its era: 120 s. */
  connectTimeout: number;
  /** The limit on opening one TCP connection: 10 s. */
  tcpTimeout: number;
  /** The limit on one call, which progress restarts: 5 min. */
  timeout: number;
  /** The limit on one call however much progress it reports: 1 h, or its `timeout` if that is longer. */
  maxTimeout: number;
  /** How long a stdio server may leave the probe unanswered, once it has read it, before `initialize`: 1 s. */
  probeDelay: number;
  /** The limit on one message from the server, after decompression: 128 MiB. */
  maxMessageBytes: number;
  /** The limit on all pages of one list: 256 MiB. */
  maxListBytes: number;
  /** The limit on the pages of one list: 10,000. */
  maxPages: number;
  /** The limit on `input_required` rounds in one call: 10. */
  maxInputRounds: number;
  /** The limit on redirects in one request: 5. */
  maxRedirects: number;
  /** The limit on restarts of a stdio server within a minute in which it answers no call: 5. */
  maxRestarts: number;
  /** The size of the cache of results that are still fresh by their `ttlMs`: 16 MiB. Zero turns it off. */
  cacheBytes: number;
  /** Checks each tool's `structuredContent` against its `outputSchema`, and makes a mismatch the error `protocol`. */
  validateOutput: boolean;
  /** The only tools that are listed or callable, by the server's own names. */
  allowedTools: readonly string[];
  /** Tools that are neither listed nor callable, by the server's own names. */
  deniedTools: readonly string[];
}>;

/** A W3C trace context. */
export type TraceContext = Optional<{ traceparent: string; tracestate: string; baggage: string }>;

export type CallOptions = Abortable &
  Optional<{
    /** Replaces the client's `timeout`. Progress restarts it, and time spent waiting for a person does not count. */
    timeout: number;
    /** Replaces the client's `maxTimeout`, which progress does not restart. */
    maxTimeout: number;
    /** Asks for progress, which comes in order and before the result. If this throws, the call fails with that. */
    onprogress: (progress: Progress) => unknown;
    /** HTTP headers for this call, which then bypasses the cache. */
    headers: HeaderValues;
    /** The request's own `_meta`. The call then bypasses the cache. */
    meta: Meta;
    traceContext: TraceContext;
    /** Asks the server even if a cached result is still fresh. */
    fresh: boolean;
  }>;

export type ListOptions = CallOptions &
  Optional<{
    /** Fetches one page, and gives its `nextCursor`. */
    singlePage: boolean;
  }>;

export type ManualOptions = CallOptions & {
  /** Returns the server's questions to you, to be answered later with `resume`. */
  manualInput: boolean;
};
