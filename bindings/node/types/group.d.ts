// Config files, and the groups that are made from them.

import type {
  ClientOptions,
  ConfigValues,
  ErrorJson,
  GroupOwnOptions,
  ServerState,
  ServerStatusFields,
} from "./all.js";

/** A config file of Claude, Cursor, VS Code, Codex or their like: its path, or its text. It is read at once. */
export type ConfigSource = ({ config: string | URL } | { configText: string }) & ConfigValues;

/** A bare string or URL is the file's path. */
export type GroupSource = ConfigSource | string | URL;

/** A client's options are each server's defaults, bar those that its entry sets. */
export type GroupOptions = Omit<ClientOptions, "legacySessionId"> & ConfigValues & GroupOwnOptions;

/** The server to ask, for a URI that several have or none lists. */
export type OnServer = { server?: string | undefined };

/** One of a group's lists. */
export type GroupList<List> = List & { leftOut: Record<string, string | null> };

/** One server of a group. */
export type ServerStatus = ServerStatusFields &
  ({ state: Exclude<ServerState, "failed">; error: null } | { state: "failed"; error: ErrorJson });
