/** @import { ErrorKind, McpErrorDetails } from "../types/index.js" */

class McpError extends Error {
  static {
    Object.defineProperty(McpError.prototype, "name", { value: "McpError", writable: true, configurable: true });
  }

  /** @param {ErrorKind} kind @param {string} message @param {McpErrorDetails} [details] */
  constructor(kind, message, { cause, outcomeUnknown = false, ...fields } = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.kind = kind;
    this.outcomeUnknown = outcomeUnknown;
    Object.assign(this, fields);
  }

  toJSON() {
    return { ...this, message: this.message };
  }
}

/** @param {{ kind: ErrorKind, message: string } & McpErrorDetails} fields An error as the core reports it. */
function errorFrom({ kind, message, ...details }) {
  return new McpError(kind, message, details);
}

module.exports = { McpError, errorFrom };
