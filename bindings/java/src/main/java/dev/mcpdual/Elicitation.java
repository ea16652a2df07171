package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import dev.mcpdual.internal.Request;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** A server's question for the user. */
public final class Elicitation extends McpValue {
  Elicitation(Fields fields) {
    super(fields);
  }

  /** {@return {@code form} or {@code url}} */
  public String mode() {
    return fields.string("mode");
  }

  /** {@return what to ask} */
  public String message() {
    return fields.string("message");
  }

  /** {@return in form mode the JSON Schema of the answer, or null} */
  public Map<String, Object> requestedSchema() {
    return fields.optionalMap("requestedSchema");
  }

  /**
   * {@return in URL mode the page to visit, or null} Show the user all of it, and open it only with
   * their consent.
   */
  public String url() {
    return fields.optionalString("url");
  }

  static Request.Handler handler(Function<Elicitation, ElicitResult> ask) {
    Objects.requireNonNull(ask);
    return question ->
        Objects.requireNonNull(
            ask.apply(new Elicitation(question)), "the elicitation handler returned null");
  }
}
