package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A block that holds a resource. */
public final class EmbeddedResource extends Content {
  EmbeddedResource(Fields fields) {
    super(fields);
  }

  /** {@return what the resource holds} */
  public ResourceContents resource() {
    return new ResourceContents(fields.fields("resource"));
  }
}
