package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A server's resources. */
public final class ListResourcesResult extends ListResult {
  ListResourcesResult(Fields fields) {
    super(fields);
  }

  /** {@return the resources} */
  public List<Resource> resources() {
    return fields.list("resources", Resource::new);
  }
}
