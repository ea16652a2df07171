// Checked by tsc and never run: what the types must allow, and what they must refuse.

import { type CallToolResult, Client, Group, McpError, resume } from "mcpdual";

await using client = await Client.connect({ command: "server", args: ["--flag"] }, { headers: undefined });
const params = { name: "echo", arguments: { id: 1n } };
const result: CallToolResult = await client.callTool(params, { timeout: undefined });

for (const block of result.content) {
  if (block.type === "text") block.text satisfies string;
  if (block.type === "resource") block.resource.text satisfies string | undefined;
  // @ts-expect-error An image has no text.
  if (block.type === "image") block.text;
}

(await client.callTool(params, undefined, { signal: AbortSignal.timeout(1) })) satisfies CallToolResult;
// @ts-expect-error It may be a question.
(await client.callTool(params, undefined, { manualInput: true })).content;
// @ts-expect-error The options go in one place.
await client.callTool(params, { timeout: 1 }, { timeout: 1 });

const round = await client.callTool(params, { manualInput: true });
// @ts-expect-error It may be a question.
round.content;
if (round.resultType === "input_required") {
  const next = await client.callTool(resume(params, round, { answer: { action: "decline" } }));
  // @ts-expect-error It may be another question.
  next.content;
}

await using changes = await client.listen({ resourceSubscriptions: ["file:///notes"] });
for await (const event of changes) {
  if (event.method === "notifications/resources/updated") event.params.uri satisfies string;
}

new Client("https://example.com/mcp", {
  onelicitation: (question) => ({ action: question.mode === "url" && question.url ? "accept" : "decline" }),
});
// @ts-expect-error There is no such option.
new Client("https://example.com/mcp", { legacySesions: true });
// @ts-expect-error There is no such kind.
new McpError("config", "text").kind === "timeuot";

const logins = new Map<string, string | null>();
const store = {
  load: (key: string) => logins.get(key),
  save: async (key: string, value: string | null) => logins.set(key, value),
};
new Client("https://example.com/mcp", { auth: { store, onauthorize: ({ url }) => console.log(url) } });
new Client("https://example.com/mcp", { auth: { tokenCallback: async ({ resource }) => ({ token: resource }) } });
// @ts-expect-error A token goes with no OAuth option.
new Client("https://example.com/mcp", { auth: { token: "token", browser: true } });
new Client({ config: ".mcp.json", server: "notes", inputs: { key: "value" } });

await using group = await Group.connect({ configText: "{}" }, { wait: 100, oninput: ({ id }) => id });
await group.readResource({ uri: "file:///notes", server: "notes" });
(await group.listTools()).leftOut satisfies Record<string, string | null>;
// @ts-expect-error Only a group has servers.
await client.readResource({ uri: "file:///notes", server: "notes" });
for (const server of (await group.status()).servers) {
  if (server.state === "failed") server.error.message satisfies string;
  // @ts-expect-error It may have no error.
  else server.error.message;
}
