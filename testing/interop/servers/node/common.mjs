// What the servers on both major versions of the TypeScript SDK share.
import { createServer } from "node:http";

export const mode = new Set(process.argv.slice(2));
export const identity = { name: "interop", version: "1.0.0" };

export const textResult = (text) => ({ content: [{ type: "text", text }] });
export const echo = ({ text }) => textResult(text);
export const add = ({ a, b }) => textResult(String(a + b));
export const greeting = (uri) => ({ contents: [{ uri: uri.href, text: "Hello from a resource" }] });
export const item = (uri, { id }) => ({ contents: [{ uri: uri.href, text: `Item ${id}` }] });
export const greet = ({ name }) => ({
  messages: [{ role: "user", content: { type: "text", text: `Say hello to ${name}` } }],
});

export async function count(steps, progressToken, notify) {
  for (let step = 1; progressToken !== undefined && step <= steps; step++) {
    const params = { progressToken, progress: step, total: steps, message: `Step ${step}` };
    await notify({ method: "notifications/progress", params });
  }
  return textResult(`Counted to ${steps}`);
}

export function announceUrl(httpServer) {
  const { address, port } = httpServer.address();
  console.log(`http://${address}:${port}/mcp`);
}

export function serveHttp(handler) {
  const httpServer = createServer(handler).listen(0, "127.0.0.1", () => announceUrl(httpServer));
}
