package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** Hints on how to use or show something. */
public final class Annotations extends McpValue {
  Annotations(Fields fields) {
    super(fields);
  }

  /** {@return whom it is for: {@code user}, {@code assistant} or both} */
  public List<String> audience() {
    return fields.strings("audience");
  }

  /** {@return its importance, from 0 to 1, or null} */
  public Double priority() {
    return fields.optionalNumber("priority");
  }

  /** {@return when it last changed, in ISO 8601, or null} */
  public String lastModified() {
    return fields.optionalString("lastModified");
  }
}
