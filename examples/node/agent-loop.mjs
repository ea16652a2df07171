// Hands the tools of every server in a config file to a model, and runs the calls that it makes, without asking.
// Usage: MODEL_URL=https://HOST/v1/chat/completions MODEL=NAME MODEL_KEY=KEY node agent-loop.mjs CONFIG_FILE TASK
import { Group, McpError } from "mcpdual";

const MOST_TURNS = 20;
const { MODEL_URL: url = "", MODEL: model, MODEL_KEY: key } = process.env;
const [config, task] = process.argv.slice(2);
if (!url || !model || !config || !task) {
  console.error("Usage: MODEL_URL=URL MODEL=NAME [MODEL_KEY=KEY] node agent-loop.mjs CONFIG_FILE TASK");
  process.exit(2);
}

/** @typedef {{ id: string, function: { name: string, arguments: string } }} ToolCall */

/** @param {object[]} messages @returns {Promise<{ content: string | null, tool_calls?: ToolCall[] }>} */
async function askModel(messages) {
  // Listed at each turn, so that a late server's tools join in.
  const tools = (await group.listTools()).tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, messages, ...(tools.length > 0 && { tools }) }),
  });
  if (!response.ok) throw new Error(`the model's API answered ${response.status}`);
  return /** @type {any} */ (await response.json()).choices[0].message;
}

/** A failure goes back to the model, which can correct itself. @param {ToolCall["function"]} call */
async function runTool(call) {
  try {
    const { content, isError } = await group.callTool({
      name: call.name,
      arguments: JSON.parse(call.arguments || "{}"),
    });
    const text = content.map((block) => (block.type === "text" ? block.text : `[${block.type}]`)).join("\n");
    return isError ? `Error: ${text}` : text;
  } catch (error) {
    if (error instanceof SyntaxError) return "Error: the arguments are not JSON";
    if (!(error instanceof McpError)) throw error;
    return `Error: ${error.message}${error.outcomeUnknown ? " (the tool may have run)" : ""}`;
  }
}

const group = await Group.connect(config);
try {
  for (const { name, error } of (await group.status()).servers) if (error) console.error(`${name}: ${error.message}`);

  /** @type {object[]} */
  const messages = [{ role: "user", content: task }];
  let reply = await askModel(messages);
  for (let turn = 1; reply.tool_calls?.length; turn++) {
    if (turn === MOST_TURNS) throw new Error(`the model has not finished after ${MOST_TURNS} turns`);
    const results = reply.tool_calls.map(async (call) => ({
      role: "tool",
      tool_call_id: call.id,
      content: await runTool(call.function),
    }));
    messages.push(reply, ...(await Promise.all(results)));
    reply = await askModel(messages);
  }
  console.log(reply.content);
} finally {
  await group.close();
}
