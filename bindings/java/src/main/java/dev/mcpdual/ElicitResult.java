package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Values;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The user's answer to an {@link Elicitation}. */
public final class ElicitResult extends McpValue {
  private ElicitResult(String action, Map<String, ?> content) {
    // It becomes JSON when it is sent, since only the client knows the host's converter.
    super(new Fields(content == null ? Map.of("action", action) : withContent(action, content)));
  }

  private static Map<String, Object> withContent(String action, Map<String, ?> content) {
    Map<String, Object> copy = Collections.unmodifiableMap(new LinkedHashMap<>(content));
    return Collections.unmodifiableMap(Values.object("action", action, "content", copy));
  }

  /**
   * Submits a form.
   *
   * @param values the form's values, in which the schema's defaults fill any gaps
   * @return the answer
   */
  public static ElicitResult accept(Map<String, ?> values) {
    return new ElicitResult("accept", values);
  }

  /** {@return a yes to a URL, or to a form with its defaults} */
  public static ElicitResult accept() {
    return accept(Map.of());
  }

  /** {@return a no} */
  public static ElicitResult decline() {
    return new ElicitResult("decline", null);
  }

  /** {@return the answer of a user who dismissed the question} */
  public static ElicitResult cancel() {
    return new ElicitResult("cancel", null);
  }
}
