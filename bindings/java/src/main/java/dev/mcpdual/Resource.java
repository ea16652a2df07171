package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A resource that can be read. */
public final class Resource extends Described {
  Resource(Fields fields) {
    super(fields);
  }

  /** {@return the URI to read} */
  public String uri() {
    return fields.string("uri");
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
