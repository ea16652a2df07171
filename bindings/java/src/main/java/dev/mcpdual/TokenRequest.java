package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** A request for a bearer token. */
public final class TokenRequest extends McpValue {
  TokenRequest(Fields fields) {
    super(fields);
  }

  /** {@return the server's URL, without userinfo or query} */
  public String resource() {
    return fields.string("resource");
  }

  /** {@return whether the server has just refused the last token} */
  public boolean rejected() {
    return fields.flag("rejected");
  }

  /** {@return the scopes that the server asked for} */
  public List<String> scopes() {
    return fields.strings("scopes");
  }
}
