package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** The result of an operation that a server may answer with questions. */
public sealed class RoundResult extends McpValue
    permits CallToolResult, ReadResourceResult, GetPromptResult {
  RoundResult(Fields fields) {
    super(fields);
  }

  /**
   * {@return {@code complete}, unless the round is taken by hand or an extension has types of its
   * own}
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
