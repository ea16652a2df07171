package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A login that has succeeded. */
public final class LoginResult extends McpValue {
  LoginResult(Fields fields) {
    super(fields);
  }

  /** {@return the authorization server} */
  public String issuer() {
    return fields.string("issuer");
  }

  /** {@return the scopes that were asked for} */
  public List<String> scopes() {
    return fields.strings("scopes");
  }
}
