package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** A login that waits for its user. */
public final class AuthorizationRequest extends McpValue {
  AuthorizationRequest(Fields fields) {
    super(fields);
  }

  /** {@return the page to send the user to} */
  public String url() {
    return fields.string("url");
  }

  /** {@return where their browser will return} */
  public String redirectUri() {
    return fields.string("redirectUri");
  }

  /** {@return whether mcpdual is listening there} */
  public boolean listening() {
    return fields.flag("listening");
  }

  /** Leaves out the URL's query, which has the login's {@code state}. */
  @Override
  public String toString() {
    String page = url().split("\\?", 2)[0];
    return "AuthorizationRequest[url=" + page + "?..., listening=" + listening() + "]";
  }
}
