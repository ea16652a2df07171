// What the generated signatures of the operations build on.

import type {
  CallOptions,
  ElicitResult,
  Filter,
  InputRequired,
  ManualOptions,
  Meta,
  Notification,
  SharedMethods,
} from "./all.js";

export type ListParams = {
  /** Fetches only the page that starts here. */
  cursor?: string | undefined;
  _meta?: Meta | undefined;
};
export type RawRequest = { method: string; params?: object | undefined };

/** What `resume` adds to a call's parameters. */
export type Answers = { inputResponses: Record<string, ElicitResult> };

/** A call that a server may answer with questions. Only one that takes its rounds by hand can return them. */
export interface WithRounds<Params, Result> {
  (params: Params & Answers, options?: CallOptions | ManualOptions): Promise<Result | InputRequired>;
  (params: Params, options: ManualOptions): Promise<Result | InputRequired>;
  (params: Params, options?: CallOptions): Promise<Result>;
}

/** The official SDK 1.x has the options third, after a schema that mcpdual has no use for. */
export interface WithOptionsThird<Params, Result> {
  (params: Params & Answers, schema: undefined, options?: CallOptions | ManualOptions): Promise<Result | InputRequired>;
  (params: Params, schema: undefined, options: ManualOptions): Promise<Result | InputRequired>;
  (params: Params, schema: undefined, options?: CallOptions): Promise<Result>;
}

/** What a client and a group both do. Each method rejects with an `McpError`, or with what your own handler threw. */
export interface Operations extends SharedMethods, AsyncDisposable {}

/** A server's changes, for `for await`. Leaving the loop ends the subscription, as does the `signal` of `listen`. */
export interface Subscription extends AsyncIterable<Notification>, AsyncDisposable {
  /** The part of the filter that the server agreed to. */
  readonly notifications: Filter;
  /** Ends the subscription, and any loop over it. */
  close(): Promise<void>;
}
