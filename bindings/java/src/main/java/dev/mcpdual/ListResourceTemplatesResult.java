package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A server's resource templates. */
public final class ListResourceTemplatesResult extends ListResult {
  ListResourceTemplatesResult(Fields fields) {
    super(fields);
  }

  /** {@return the resource templates} */
  public List<ResourceTemplate> resourceTemplates() {
    return fields.list("resourceTemplates", ResourceTemplate::new);
  }
}
