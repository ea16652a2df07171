package dev.mcpdual;

import java.util.List;

/** A resource that can be read. */
public final class Resource extends McpValue {
  Resource(Fields fields) {
    super(fields);
  }

  /** {@return the URI to read} */
  public String uri() {
    return fields.string("uri");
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

  /** {@return its size in bytes, or null} */
  public Long size() {
    return fields.optionalInteger("size");
  }

  /** {@return hints on how to use or show it, or null} */
  public Annotations annotations() {
    return fields.optional("annotations", Annotations::new);
  }
}
