package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.Map;

/** A tool that can be called. */
public final class Tool extends Described {
  Tool(Fields fields) {
    super(fields);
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
