package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** Suggestions for an argument. */
public final class CompleteResult extends McpValue {
  CompleteResult(Fields fields) {
    super(fields);
  }

  /** {@return the suggestions} */
  public Completion completion() {
    return new Completion(fields.fields("completion"));
  }
}
