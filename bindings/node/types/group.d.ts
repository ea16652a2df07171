// Config files, and the groups that are made from them.

import type { ErrorJson } from "./index.js";
import type { ClientOptions, Handler, Optional } from "./options.js";
import type { Era } from "./protocol.js";

/** A config file of Claude, Cursor, VS Code, Codex or their like: its path, or its text. It is read at once. */
export type ConfigSource = ({ config: string | URL } | { configText: string }) & ConfigValues;

type ConfigValues = Optional<{
  /** The value of `${workspaceFolder}`. */
  workspaceFolder: string;
  /** The value of each `${input:id}`. */
  inputs: Record<string, string | undefined>;
}>;

/** A bare string or URL is the file's path. */
export type GroupSource = ConfigSource | string | URL;

/** A client's options are each server's defaults, bar those that its entry sets. */
export type GroupOptions = Omit<ClientOptions, "legacySessionId"> &
  ConfigValues &
  Optional<{
    /**
     * How long opening or listing waits for a server, which otherwise joins the catalogue when it answers. By default it
     * is 5 s, but a list gives a server that is still starting 30 s.
     */
    wait: number;
    /** Asked once for each `${input:id}` that `inputs` lacks. With no answer, the file's default is used. */
    oninput: Handler<InputRequest, string | null | undefined>;
  }>;

export type InputRequest = {
  id: string;
  description: string | null;
  /** Whether to hide what the user types. */
  password: boolean;
};

/** The server to ask, for a URI that several have or none lists. */
export type OnServer = { server?: string | undefined };

/** One of a group's lists. */
export type GroupList<List> = List & {
  /** The servers that it lacks, each with its error's message, or null if it is late. */
  leftOut: Record<string, string | null>;
};

export type StatusParams = {
  /** Waits for a later `revision` than this, for as long as any server is connecting. */
  after?: number | undefined;
};

export type GroupStatus = {
  /** In the order of the file. */
  servers: ServerStatus[];
  /** How many have neither answered nor failed yet. */
  connecting: number;
  /** Grows with each change. */
  revision: number;
};

export type ServerStatus = {
  name: string;
  /** Unknown if its entry is wrong. */
  transport: "stdio" | "http" | null;
  era: Era | null;
  protocolVersion: string | null;
  /** How many it has. */
  tools: number | null;
  /** How long it took to list its tools or to fail, the first time. */
  elapsedMs: number | null;
} & ({ state: "connecting" | "ready" | "disabled"; error: null } | { state: "failed"; error: ErrorJson });
