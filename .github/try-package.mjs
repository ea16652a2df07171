// Prints a server's era and its echo. Usage: node try-package.mjs (URL | COMMAND ARGUMENT...)
import { Client } from "mcpdual";

const [first, ...args] = process.argv.slice(2);
const client = await Client.connect(args.length > 0 ? { command: first, args } : { url: first });
const result = await client.callTool({ name: "echo", arguments: { text: "hi" } });
console.log(client.era, result.content[0].text);
await client.close();
