// mcpdual's Node package.

import { Client, Group } from "mcpdual";
import { serve } from "./driver.mjs";

await serve(async (job) => {
  const client = await (job.config ? Group.connect(job.config) : Client.connect(job.server, { caFile: job.caFile }));
  /** @type {Record<string, () => Promise<void>>} */
  const operations = {
    tools: async () => job.checkTools((await client.listTools()).tools),
    async progress() {
      let events = 0;
      await client.callTool(job.call, { onprogress: () => void events++ });
      job.checkCount(events);
    },
    async listen() {
      let length = 0;
      for await (const event of await /** @type {Client} */ (client).listen({ resourceSubscriptions: job.uris })) {
        if (event.method === "notifications/resources/updated") length += event.params.uri.length;
      }
      job.checkCount(length);
    },
  };
  const call = async () => job.checkResult(await client.callTool(job.call));
  return { perform: operations[job.operation] ?? call, close: () => client.close() };
});
