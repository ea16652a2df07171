package dev.mcpdual;

import java.util.List;
import java.util.Map;

/** A tool that can be called. */
public final class Tool extends McpValue {
  Tool(Fields fields) {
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

  /** {@return the JSON Schema of its arguments} */
  public Map<String, Object> inputSchema() {
    return fields.map("inputSchema");
  }

  /** {@return the JSON Schema of its structured content, or null} */
  public Map<String, Object> outputSchema() {
    return fields.optionalMap("outputSchema");
  }

  /** {@return what the server claims about it, or null} */
  public ToolAnnotations annotations() {
    return fields.optional("annotations", ToolAnnotations::new);
  }
}
