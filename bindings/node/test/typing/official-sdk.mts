// Checked by tsc and never run: our values fit where the official SDK's types are wanted.

import type * as official from "@modelcontextprotocol/client";
import type * as ours from "mcpdual";

declare const tool: ours.Tool;
declare const result: ours.CallToolResult;
declare const resource: ours.Resource;
declare const prompt: ours.Prompt;

tool satisfies official.Tool;
result satisfies official.CallToolResult;
resource satisfies official.Resource;
prompt satisfies official.Prompt;

// @ts-expect-error If the SDK's types did not resolve, they would be `any` and take this.
resource satisfies official.Tool;
// @ts-expect-error The same for a result.
tool satisfies official.CallToolResult;
