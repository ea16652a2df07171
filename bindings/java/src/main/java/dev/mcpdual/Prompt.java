package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A prompt that can be filled in. */
public final class Prompt extends Described {
  Prompt(Fields fields) {
    super(fields);
  }

  /** {@return what it takes} */
  public List<PromptArgument> arguments() {
    return fields.list("arguments", PromptArgument::new);
  }
}
