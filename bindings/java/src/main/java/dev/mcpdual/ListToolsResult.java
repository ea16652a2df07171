package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A server's tools. */
public final class ListToolsResult extends ListResult {
  ListToolsResult(Fields fields) {
    super(fields);
  }

  /** {@return the tools} */
  public List<Tool> tools() {
    return fields.list("tools", Tool::new);
  }
}
