package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A block that names a resource. */
public final class ResourceLink extends Content {
  ResourceLink(Fields fields) {
    super(fields);
  }

  /** {@return the resource, which can be read} */
  public Resource resource() {
    return new Resource(fields);
  }
}
