package dev.mcpdual;

import java.util.List;

/** A prompt that can be filled in. */
public final class Prompt extends McpValue {
  Prompt(Fields fields) {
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

  /** {@return images for a user interface} */
  public List<Icon> icons() {
    return fields.list("icons", Icon::new);
  }

  /** {@return what it takes} */
  public List<PromptArgument> arguments() {
    return fields.list("arguments", PromptArgument::new);
  }
}
