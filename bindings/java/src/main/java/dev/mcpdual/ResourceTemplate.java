package dev.mcpdual;

import java.util.List;

/** A family of resources. */
public final class ResourceTemplate extends McpValue {
  ResourceTemplate(Fields fields) {
    super(fields);
  }

  /** {@return an RFC 6570 template of their URIs} */
  public String uriTemplate() {
    return fields.string("uriTemplate");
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

  /** {@return its media type, or null} */
  public String mimeType() {
    return fields.optionalString("mimeType");
  }

  /** {@return hints on how to use or show it, or null} */
  public Annotations annotations() {
    return fields.optional("annotations", Annotations::new);
  }
}
