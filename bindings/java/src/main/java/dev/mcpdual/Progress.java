package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** How far a call has come. */
public final class Progress extends McpValue {
  Progress(Fields fields) {
    super(fields);
  }

  /** {@return the amount done} */
  public double progress() {
    return fields.number("progress");
  }

  /** {@return the amount to do, or null} */
  public Double total() {
    return fields.optionalNumber("total");
  }

  /** {@return what is happening, or null} */
  public String message() {
    return fields.optionalString("message");
  }
}
