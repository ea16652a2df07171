package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** An image for a user interface. mcpdual never fetches it. */
public final class Icon extends McpValue {
  Icon(Fields fields) {
    super(fields);
  }

  /** {@return its URI} */
  public String src() {
    return fields.string("src");
  }

  /** {@return its media type, or null} */
  public String mimeType() {
    return fields.optionalString("mimeType");
  }

  /** {@return its sizes, such as {@code 48x48}} */
  public List<String> sizes() {
    return fields.strings("sizes");
  }

  /** {@return {@code light} or {@code dark}, or null} */
  public String theme() {
    return fields.optionalString("theme");
  }
}
