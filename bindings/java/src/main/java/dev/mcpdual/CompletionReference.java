package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.Map;

/** The prompt or resource template whose argument is to be completed. */
public final class CompletionReference extends McpValue {
  private CompletionReference(Map<String, Object> reference) {
    super(new Fields(reference));
  }

  /**
   * Names a prompt.
   *
   * @param name the prompt's name
   * @return the reference
   */
  public static CompletionReference prompt(String name) {
    return new CompletionReference(Map.of("type", "ref/prompt", "name", name));
  }

  /**
   * Names a resource template.
   *
   * @param uriTemplate its URI template
   * @return the reference
   */
  public static CompletionReference resource(String uriTemplate) {
    return new CompletionReference(Map.of("type", "ref/resource", "uri", uriTemplate));
  }
}
