package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.Map;

/** What a server can do. A feature that it lacks is null. */
public final class ServerCapabilities extends McpValue {
  ServerCapabilities(Fields fields) {
    super(fields);
  }

  /** {@return its settings for tools, or null} */
  public Map<String, Object> tools() {
    return fields.optionalMap("tools");
  }

  /** {@return its settings for resources, or null} */
  public Map<String, Object> resources() {
    return fields.optionalMap("resources");
  }

  /** {@return its settings for prompts, or null} */
  public Map<String, Object> prompts() {
    return fields.optionalMap("prompts");
  }

  /** {@return its settings for completions, or null} */
  public Map<String, Object> completions() {
    return fields.optionalMap("completions");
  }

  /** {@return its settings for extensions, or null} */
  public Map<String, Object> extensions() {
    return fields.optionalMap("extensions");
  }

  /** {@return its settings for experimental features, or null} */
  public Map<String, Object> experimental() {
    return fields.optionalMap("experimental");
  }
}
