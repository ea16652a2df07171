package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** How a group's servers are doing at one moment. */
public final class GroupStatus extends McpValue {
  GroupStatus(Fields fields) {
    super(fields);
  }

  /** {@return the servers, in the file's order} */
  public List<ServerStatus> servers() {
    return fields.list("servers", ServerStatus::new);
  }

  /** {@return how many have neither answered nor failed yet} */
  public long connecting() {
    return fields.integer("connecting");
  }
}
