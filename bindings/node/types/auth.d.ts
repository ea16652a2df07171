// Authorization. A function here that throws fails the call with the kind `auth`, whose `cause` is what it threw.

import type { FixedToken, OAuthOptions, SuppliedToken } from "./all.js";

type Awaitable<T> = T | PromiseLike<T>;
type Never<T> = { [Name in keyof T]?: undefined };

/** How to authorize HTTP requests: a token, a callback that supplies one, or OAuth. `{}` is plain OAuth. */
export type Auth =
  | (FixedToken & Never<SuppliedToken & OAuthOptions>)
  | (SuppliedToken & Never<FixedToken & OAuthOptions>)
  | (OAuthOptions & Never<FixedToken & SuppliedToken>);

/** A place for one user's logins. Keys hold no secret; values do, and are opaque. */
export interface LoginStore {
  load(key: string): Awaitable<string | null | undefined>;
  /** `null` removes the key. A promise that it returns is awaited. */
  save(key: string, value: string | null): unknown;
}
