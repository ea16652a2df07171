package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** One message of a prompt. */
public final class PromptMessage extends McpValue {
  PromptMessage(Fields fields) {
    super(fields);
  }

  /** {@return {@code user} or {@code assistant}} */
  public String role() {
    return fields.string("role");
  }

  /** {@return what it says} */
  public Content content() {
    return Content.of(fields.fields("content"));
  }
}
