package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** Whether a server supports one version, and how that is known. */
public final class VersionSupport extends McpValue {
  VersionSupport(Fields fields) {
    super(fields);
  }

  /** {@return the version} */
  public String version() {
    return fields.string("version");
  }

  /** {@return whether it is supported, or null} */
  public Boolean supported() {
    return fields.optionalFlag("supported");
  }

  /** {@return {@code listed}, {@code confirmed}, {@code refused} or {@code unknown}} */
  public String evidence() {
    return fields.string("evidence");
  }

  /** {@return the evidence in words} */
  public String detail() {
    return fields.string("detail");
  }
}
