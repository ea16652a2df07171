package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A block of text. */
public final class TextContent extends Content {
  TextContent(Fields fields) {
    super(fields);
  }

  /** {@return the text} */
  public String text() {
    return fields.string("text");
  }
}
