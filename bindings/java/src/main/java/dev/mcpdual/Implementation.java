package dev.mcpdual;

import java.util.List;

/** A server's name and version, as it reports them itself. */
public final class Implementation extends McpValue {
  Implementation(Fields fields) {
    super(fields);
  }

  /** {@return the name that programs use} */
  public String name() {
    return fields.string("name");
  }

  /** {@return the name to show to people, or null} */
  public String title() {
    return fields.optionalString("title");
  }

  /** {@return what it is for, or null} */
  public String description() {
    return fields.optionalString("description");
  }

  /** {@return images for a user interface} */
  public List<Icon> icons() {
    return fields.list("icons", Icon::new);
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
