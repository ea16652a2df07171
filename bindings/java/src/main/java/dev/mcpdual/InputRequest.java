package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A config file's <code>${input:id}</code>, which needs a value. */
public final class InputRequest extends McpValue {
  InputRequest(Fields fields) {
    super(fields);
  }

  /** {@return its id} */
  public String id() {
    return fields.string("id");
  }

  /** {@return what to ask, or null} */
  public String description() {
    return fields.optionalString("description");
  }

  /** {@return whether to hide what is typed} */
  public boolean password() {
    return fields.flag("password");
  }
}
