package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A server's name and version, as it reports them itself. */
public final class Implementation extends Described {
  Implementation(Fields fields) {
    super(fields);
  }

  /** {@return its version} */
  public String version() {
    return fields.string("version");
  }

  /** {@return its home page, or null} */
  public String websiteUrl() {
    return fields.optionalString("websiteUrl");
  }
}
