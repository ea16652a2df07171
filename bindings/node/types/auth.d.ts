// Authorization. A function here that throws fails the call with the kind `auth`, whose `cause` is what it threw.

import type { HandlerContext, Optional } from "./options.js";

type Awaitable<T> = T | PromiseLike<T>;
type Never<T> = { [Name in keyof T]?: undefined };

/** How to authorize HTTP requests: a token, a callback that supplies one, or OAuth. `{}` is plain OAuth. */
export type Auth =
  | (FixedToken & Never<SuppliedToken & OAuthOptions>)
  | (SuppliedToken & Never<FixedToken & OAuthOptions>)
  | (OAuthOptions & Never<FixedToken & SuppliedToken>);

type FixedToken = {
  /** A bearer token, sent with every request. */
  token: string;
};

type SuppliedToken = {
  /** Runs when there is no token, it has expired, or the server has refused it. Concurrent calls ask once. */
  tokenCallback: (request: TokenRequest, context: HandlerContext) => Awaitable<string | Token>;
};

export type OAuthOptions = Optional<{
  /** The default is `authorization_code`. `client_credentials` needs no person, but a secret or a private key. */
  grant: "authorization_code" | "client_credentials";
  /** A client that is already registered with the authorization server. */
  clientId: string;
  clientSecret: string;
  /** A PEM file with that client's RSA, P-256, P-384 or Ed25519 key, which signs a JWT in place of a secret. */
  privateKeyFile: string;
  /** The only authorization server to use. */
  issuer: string;
  /** The HTTPS URL of your client ID metadata document, for authorization servers that take one. */
  clientMetadataUrl: string | URL;
  /** The name that a consent page shows after dynamic registration. */
  clientName: string;
  /** Asked for in place of those that the server lists. Any that it demands are added. */
  scopes: readonly string[];
  /** Where the browser returns to: HTTPS, or loopback. The default is a free port on 127.0.0.1. */
  redirectUri: string | URL;
  /** Opens the system's browser when a login is needed. */
  browser: boolean;
  /**
   * Sends the user to a login's URL. A string or URL that it returns is where their browser was redirected to. After
   * anything else, mcpdual waits for the browser on loopback.
   */
  onauthorize: (request: AuthorizationRequest, context: HandlerContext) => unknown;
  /** Keeps logins in this file, which processes can share, instead of in memory. */
  file: string;
  /** Keeps logins in your own store instead of in memory. */
  store: LoginStore;
}>;

export type TokenRequest = {
  /** The server's URL, without userinfo or query. */
  resource: string;
  /** Whether the server has just refused the last token. */
  rejected: boolean;
  /** The scopes that the server asked for. */
  scopes: string[];
};

/** Without `expiresInMs`, it lasts until the server refuses it. */
export type Token = { token: string; expiresInMs?: number | undefined };

/** A login that waits for its user. */
export type AuthorizationRequest = {
  /** The page to send the user to. */
  url: string;
  /** Where their browser will return. */
  redirectUri: string;
  /** Whether mcpdual is listening there. */
  listening: boolean;
};

/** A place for one user's logins. Keys hold no secret; values do, and are opaque. */
export interface LoginStore {
  load(key: string): Awaitable<string | null | undefined>;
  /** `null` removes the key. A promise that it returns is awaited. */
  save(key: string, value: string | null): unknown;
}

export type LoginResult = {
  /** The authorization server. */
  issuer: string;
  /** Those that were asked for. */
  scopes: string[];
};

export type LogoutResult = { wasLoggedIn: boolean };
