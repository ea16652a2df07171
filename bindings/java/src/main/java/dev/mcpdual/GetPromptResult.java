package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A prompt, filled in. */
public final class GetPromptResult extends RoundResult {
  GetPromptResult(Fields fields) {
    super(fields);
  }

  /** {@return what it is for, or null} */
  public String description() {
    return fields.optionalString("description");
  }

  /** {@return its messages} */
  public List<PromptMessage> messages() {
    return fields.list("messages", PromptMessage::new);
  }
}
