// The protocol's values, as they are on the wire in 2026-07-28. A legacy server's results are given these shapes too.
// Fields and content types that are not declared here pass through. An integer beyond 2^53 is a `bigint`.

export type Era = "modern" | "legacy";
export type Role = "user" | "assistant";
export type Meta = Record<string, unknown>;
export type JsonSchema = Record<string, unknown>;

/** The JSON Schema of an object. */
export type ObjectSchema<Property = JsonSchema> = {
  type: "object";
  properties?: Record<string, Property>;
  required?: string[];
  [keyword: string]: unknown;
};

/** An image for a user interface. mcpdual never fetches it. */
export type Icon = { src: string; mimeType?: string; sizes?: string[]; theme?: "light" | "dark" };

/** Hints on how to use or show something. */
export type Annotations = { audience?: Role[]; priority?: number; lastModified?: string };

type Described = { name: string; title?: string; description?: string; icons?: Icon[] };
type Annotated = { annotations?: Annotations; _meta?: Meta };

/** A server's name and version, as it reports them itself. */
export type Implementation = Described & { version: string; websiteUrl?: string };

export type ServerCapabilities = {
  tools?: { listChanged?: boolean };
  resources?: { listChanged?: boolean; subscribe?: boolean };
  prompts?: { listChanged?: boolean };
  completions?: Record<string, unknown>;
  extensions?: Record<string, Record<string, unknown>>;
  experimental?: Record<string, Record<string, unknown>>;
  [capability: string]: unknown;
};

/** What a server claims about a tool. Trust it no more than the server. */
export type ToolAnnotations = {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
};

export type Tool = Described & {
  inputSchema: ObjectSchema;
  outputSchema?: JsonSchema;
  annotations?: ToolAnnotations;
  _meta?: Meta;
};
export type Resource = Described & Annotated & { uri: string; mimeType?: string; size?: number };
export type ResourceTemplate = Described & Annotated & { uriTemplate: string; mimeType?: string };
export type PromptArgument = { name: string; title?: string; description?: string; required?: boolean };
export type Prompt = Described & { arguments?: PromptArgument[]; _meta?: Meta };

export type TextResourceContents = { uri: string; mimeType?: string; text: string; blob?: undefined; _meta?: Meta };
/** `blob` is in base64. */
export type BlobResourceContents = { uri: string; mimeType?: string; blob: string; text?: undefined; _meta?: Meta };
export type ResourceContents = TextResourceContents | BlobResourceContents;

export type TextContent = Annotated & { type: "text"; text: string };
/** `data` is in base64. */
export type ImageContent = Annotated & { type: "image"; data: string; mimeType: string };
/** `data` is in base64. */
export type AudioContent = Annotated & { type: "audio"; data: string; mimeType: string };
export type ResourceLink = Resource & { type: "resource_link" };
export type EmbeddedResource = Annotated & { type: "resource"; resource: ResourceContents };
/** A server may send other types as well, so give a `switch` on `type` a default. */
export type ContentBlock = TextContent | ImageContent | AudioContent | ResourceLink | EmbeddedResource;
export type PromptMessage = { role: Role; content: ContentBlock };

export type Result = { resultType: "complete"; _meta?: Meta; [field: string]: unknown };
type Cacheable = Result & {
  /** How long this stays fresh. */
  ttlMs: number;
  cacheScope: "public" | "private";
};
type Page = Cacheable & {
  /** Where the next page starts. Only a single page has one. */
  nextCursor?: string;
};

/** A legacy server's is built from its answer to `initialize`. */
export type DiscoverResult = Cacheable & {
  supportedVersions: string[];
  capabilities: ServerCapabilities;
  instructions?: string;
  _meta?: { "io.modelcontextprotocol/serverInfo"?: Implementation };
};
export type ListToolsResult = Page & { tools: Tool[] };
export type ListResourcesResult = Page & { resources: Resource[] };
export type ListResourceTemplatesResult = Page & { resourceTemplates: ResourceTemplate[] };
export type ListPromptsResult = Page & { prompts: Prompt[] };
export type CallToolResult = Result & {
  content: ContentBlock[];
  structuredContent?: unknown;
  /** Whether the tool reports that it failed. */
  isError?: boolean;
};
export type ReadResourceResult = Cacheable & { contents: ResourceContents[] };
export type GetPromptResult = Result & { description?: string; messages: PromptMessage[] };
export type CompleteResult = Result & { completion: { values: string[]; total?: number; hasMore?: boolean } };

type Params = { _meta?: Meta | undefined };
export type ListParams = Params & {
  /** Fetches only the page that starts here. */
  cursor?: string | undefined;
};
export type CallToolParams = Params & { name: string; arguments?: object | undefined };
export type ReadResourceParams = Params & { uri: string };
export type GetPromptParams = Params & {
  name: string;
  arguments?: Record<string, string | number | boolean | undefined> | undefined;
};
export type CompleteParams = Params & {
  ref: { type: "ref/prompt"; name: string } | { type: "ref/resource"; uri: string };
  argument: { name: string; value: string };
  /** The arguments that already have values. */
  context?: { arguments?: Record<string, string> | undefined } | undefined;
};
export type RawRequest = { method: string; params?: object | undefined };

export type Progress = { progress: number; total?: number; message?: string };

export type FormElicitation = { mode: "form"; message: string; requestedSchema: ObjectSchema };
export type UrlElicitation = {
  mode: "url";
  message: string;
  /** An `http` or `https` page. Show the user all of it, and open it only with their consent. */
  url: string;
};
/** A server's question for the user. */
export type Elicitation = FormElicitation | UrlElicitation;
export type ElicitResult = {
  action: "accept" | "decline" | "cancel";
  /** An accepted form's values. The schema's defaults fill any gaps. */
  content?: Record<string, string | number | bigint | boolean | string[] | undefined> | undefined;
};

/** A round that waits for input. It is plain data, so it can be stored and resumed in another process. */
export type InputRequired = {
  resultType: "input_required";
  /** Each question, under the key that its answer must have. A form may leave its `mode` out. */
  inputRequests: Record<
    string,
    { method: "elicitation/create"; params: UrlElicitation | (Omit<FormElicitation, "mode"> & { mode?: "form" }) }
  >;
  /** The server's own state, which goes back to it untouched. */
  requestState?: string;
  _meta?: Meta;
};

/** The notifications to listen for. */
export type Filter = {
  toolsListChanged?: boolean | undefined;
  promptsListChanged?: boolean | undefined;
  resourcesListChanged?: boolean | undefined;
  /** The URIs of resources. */
  resourceSubscriptions?: readonly string[] | undefined;
};

export type Notification =
  | { method: `notifications/${"tools" | "prompts" | "resources"}/list_changed`; params: Meta; missed: false }
  | { method: "notifications/resources/updated"; params: Meta & { uri: string }; missed: false }
  // The stream broke or the queue overflowed, so fetch again whatever you follow.
  | { method: "mcpdual/missed"; params: Meta; missed: true };
