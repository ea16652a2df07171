package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A server's prompts. */
public final class ListPromptsResult extends ListResult {
  ListPromptsResult(Fields fields) {
    super(fields);
  }

  /** {@return the prompts} */
  public List<Prompt> prompts() {
    return fields.list("prompts", Prompt::new);
  }
}
