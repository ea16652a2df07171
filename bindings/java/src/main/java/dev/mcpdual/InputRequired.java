package dev.mcpdual;

import dev.mcpdual.internal.Errors;
import dev.mcpdual.internal.Fields;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** A round that waits for input. Continue it with {@link CallOptions#resume}. */
public final class InputRequired extends McpValue {
  InputRequired(Fields fields) {
    super(fields);
  }

  /** {@return the server's own state, or null} */
  public String requestState() {
    return fields.optionalString("requestState");
  }

  /**
   * Restores a round that was stored, perhaps by another process.
   *
   * @param json what {@link #toJson()} gave
   * @return the round
   */
  public static InputRequired fromJson(String json) {
    Fields fields = Fields.parse(json);
    if (!fields.string("resultType").equals("input_required")) {
      throw Errors.config("the stored round is not an input_required result");
    }
    return new InputRequired(fields);
  }

  /** {@return each question, under the key that its answer must have} */
  public Map<String, Elicitation> requests() {
    Fields requests = fields.fields("inputRequests");
    Map<String, Elicitation> questions = new LinkedHashMap<>();
    for (String key : requests.all().keySet()) {
      questions.put(key, new Elicitation(requests.fields(key).fields("params")));
    }
    return Collections.unmodifiableMap(questions);
  }
}
