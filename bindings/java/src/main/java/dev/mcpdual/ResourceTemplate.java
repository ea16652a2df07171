package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A family of resources. */
public final class ResourceTemplate extends Described {
  ResourceTemplate(Fields fields) {
    super(fields);
  }

  /** {@return an RFC 6570 template of their URIs} */
  public String uriTemplate() {
    return fields.string("uriTemplate");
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
