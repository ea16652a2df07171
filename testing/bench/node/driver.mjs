// The contender's side of the protocol in ../README.md: the commands, the checks and the loop.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @typedef {{ perform(): Promise<void>, close(): Promise<void> }} Adapter An open client, and the job's operation. */

/** What the harness asks for, and the checks of what came back. Results are read in their wire shape. */
export class Job {
  /** @param {string[]} words */
  constructor(words) {
    const fields = Object.fromEntries(words.map((word) => word.split(/=(.*)/s)));
    /** @type {{ url: string } | { command: string, args: string[] }} */
    this.server = fields.url ? { url: fields.url } : { command: fields.program, args: [fields.argument] };
    /** @type {string | undefined} */
    this.caFile = fields.ca_file;
    /** @type {string | undefined} */
    this.config = fields.config;
    this.http2 = fields.transport === "h2";
    this.modern = fields.era === "modern";
    this.operation = String(fields.operation);
    this.reconnect = "reconnect" in fields;
    this.uris = String(fields.uris).split(" ");
    this.expected = Number(fields.expected);
    this.ending = String(fields.ending);
    this.call = { name: "run", arguments: { text: readFileSync(fields.text_file, "utf8") } };
  }

  /** @param {number} found */
  checkCount(found) {
    if (found !== this.expected) throw new Error(`wrong result: expected ${this.expected}, found ${found}`);
  }

  /** @param {any} result */
  checkResult(result) {
    if (this.operation === "rows") {
      let sum = 0;
      for (const row of result.structuredContent.rows) sum += row.id + row.name.length;
      return this.checkCount(sum);
    }
    const text = this.operation === "image" ? result.content[0].data : result.content[0].text;
    if (!text.endsWith(this.ending)) throw new Error("wrong result: the text ends differently");
    return this.checkCount(text.length);
  }

  /** @param {any[]} tools */
  checkTools(tools) {
    let sum = 0;
    for (const { name, description, inputSchema } of tools) {
      sum += name.length + description.length + Object.keys(inputSchema.properties).length;
    }
    this.checkCount(sum);
  }
}

/**
 * @param {() => Promise<void>} operation
 * @param {number} seconds
 * @param {number} inFlight
 */
async function run(operation, seconds, inFlight) {
  const start = performance.now();
  let done = 0;
  const repeat = async () => {
    do {
      await operation();
      done++;
    } while (performance.now() < start + seconds * 1000);
  };
  await Promise.all(Array.from({ length: inFlight }, repeat));
  return `${done} ${(performance.now() - start) / 1000}`;
}

/**
 * Obeys the harness.
 * @param {(job: Job) => Promise<Adapter>} connect
 */
export async function serve(connect) {
  /** @param {Job} job */
  const open = async (job) => {
    const client = await connect(job);
    await client.perform();
    return client;
  };
  const clients = [];
  for await (const line of createInterface({ input: process.stdin })) {
    const [verb, ...words] = line.split("\t");
    let answer = "";
    if (verb === "open") {
      const job = new Job(words);
      clients.push({ job, client: await open(job) });
    } else if (verb === "run") {
      const { job, client } = clients[clients.length - 1];
      const operation = job.reconnect ? async () => (await open(job)).close() : client.perform;
      answer = await run(operation, Number(words[0]), Number(words[1]));
    } else if (verb === "close") {
      for (const { client } of clients.splice(0)) await client.close();
    } else {
      throw new Error(`unknown command ${verb}`);
    }
    process.stdout.write(`ok ${answer}\n`);
  }
}
