package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** What a server claims about a tool. Trust it no more than the server. */
public final class ToolAnnotations extends McpValue {
  ToolAnnotations(Fields fields) {
    super(fields);
  }

  /** {@return the name to show to people, or null} */
  public String title() {
    return fields.optionalString("title");
  }

  /** {@return whether it changes nothing, or null} */
  public Boolean readOnlyHint() {
    return fields.optionalFlag("readOnlyHint");
  }

  /** {@return whether it may destroy something, or null} */
  public Boolean destructiveHint() {
    return fields.optionalFlag("destructiveHint");
  }

  /** {@return whether a second call has no further effect, or null} */
  public Boolean idempotentHint() {
    return fields.optionalFlag("idempotentHint");
  }

  /** {@return whether it reaches things outside the server, or null} */
  public Boolean openWorldHint() {
    return fields.optionalFlag("openWorldHint");
  }
}
