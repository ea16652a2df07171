package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** Something that a server names and describes. */
public abstract sealed class Described extends McpValue
    permits Implementation, Prompt, Resource, ResourceTemplate, Tool {
  Described(Fields fields) {
    super(fields);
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
}
