// Targets and options. Durations are in milliseconds, and `undefined` is the same as leaving an option out.

import type { ConfigSource } from "./all.js";

export type Optional<T> = { [Name in keyof T]?: T[Name] | undefined };
export type Variables = Record<string, string | number | boolean | undefined>;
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
/** It may take as long as it likes, and use the same client. If it throws, that call alone fails. */
export type Handler<Question, Answer> = (question: Question, context: HandlerContext) => Answer | PromiseLike<Answer>;

/** A W3C trace context. */
export type TraceContext = Optional<{ traceparent: string; tracestate: string; baggage: string }>;
