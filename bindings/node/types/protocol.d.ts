// What the generated types of the protocol build on, and those whose fields depend on each other.
//
// Values are as they are on the wire in 2026-07-28. A legacy server's results are given these shapes too. Fields and
// content types that are not declared pass through. An integer beyond 2^53 is a `bigint`.

import type { ElicitationFields, NotificationFields, ResourceContentsFields } from "./all.js";

export type Meta = Record<string, unknown>;
export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };
export type JsonSchema = Record<string, unknown>;

/** The JSON Schema of an object. */
export type ObjectSchema<Property = Record<string, JsonValue>> = {
  type: "object";
  properties?: Record<string, Property>;
  required?: string[];
  [keyword: string]: unknown;
};

export type Result = { resultType: "complete"; _meta?: Meta; [field: string]: unknown };

export type TextResourceContents = ResourceContentsFields & { text: string; blob?: undefined };
export type BlobResourceContents = ResourceContentsFields & { blob: string; text?: undefined };
export type ResourceContents = TextResourceContents | BlobResourceContents;

export type FormElicitation = ElicitationFields & { mode: "form"; requestedSchema: ObjectSchema };
export type UrlElicitation = ElicitationFields & { mode: "url"; url: string };
/** A server's question for the user. */
export type Elicitation = FormElicitation | UrlElicitation;
/** One question of a round. A form may leave its `mode` out. */
export type ElicitationRequest = {
  method: "elicitation/create";
  params: UrlElicitation | (Omit<FormElicitation, "mode"> & { mode?: "form" });
};

/** One event of a subscription. */
export type Notification = NotificationFields &
  (
    | { method: `notifications/${"tools" | "prompts" | "resources"}/list_changed`; missed: false }
    | { method: "notifications/resources/updated"; params: { uri: string }; missed: false }
    | { method: "mcpdual/missed"; missed: true }
  );
