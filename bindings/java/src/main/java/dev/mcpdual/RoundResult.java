package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** The result of an operation that a server may answer with questions. */
public class RoundResult extends McpValue {
  RoundResult(Fields fields) {
    super(fields);
  }

  /**
   * Makes one from its JSON, as for a fake client to return.
   *
   * @param json an object in the form that {@link #toJson()} gives
   * @return the value
   */
  public static RoundResult fromJson(String json) {
    return new RoundResult(Fields.parse(json));
  }

  /**
   * {@return {@code complete}, or {@code input_required} with {@link CallOptions#manualInput()}} An
   * extension may have types of its own.
   */
  public String resultType() {
    return fields.string("resultType");
  }

  /**
   * {@return the server's questions, or null if this result is complete} Only a call with {@link
   * CallOptions#manualInput()} gets any.
   */
  public final InputRequired inputRequired() {
    return resultType().equals("input_required") ? new InputRequired(fields) : null;
  }
}
