package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** One of a prompt's arguments. */
public final class PromptArgument extends McpValue {
  PromptArgument(Fields fields) {
    super(fields);
  }

  /** {@return the name that programs use} */
  public String name() {
    return fields.string("name");
  }

  /** {@return the name to show to people, or null} */
  public String title() {
    return fields.optionalString("title");
  }

  /** {@return what it is for, or null} */
  public String description() {
    return fields.optionalString("description");
  }

  /** {@return whether it must be given} */
  public boolean required() {
    return fields.flag("required");
  }
}
