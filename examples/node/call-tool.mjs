// Lists a server's tools, and calls `echo`. Usage: node call-tool.mjs URL, or node call-tool.mjs PROGRAM [ARGUMENT...]
import { Client } from "mcpdual";

const [server = "", ...args] = process.argv.slice(2);
const client = await Client.connect(/^https?:/.test(server) ? { url: server } : { command: server, args });
console.log(`${client.era} server, protocol ${client.protocolVersion}`);

const { tools } = await client.listTools();
console.log("tools:", tools.map((tool) => tool.name).join(", "));
const { content } = await client.callTool({ name: "echo", arguments: { text: "hello" } });
for (const block of content) if (block.type === "text") console.log(block.text);
await client.close();
