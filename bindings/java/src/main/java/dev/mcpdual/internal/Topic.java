package dev.mcpdual.internal;

/** What the core can ask its host. */
public enum Topic {
  ELICITATION("elicitation", false),
  TOKEN("token", true),
  AUTHORIZE("authorize", true),
  LOAD_LOGIN("loadLogin", true),
  SAVE_LOGIN("saveLogin", true),
  INPUT("input", false);

  private final String coreName;

  /** Whether a handler's failure is sent to the core, instead of cancelling the call. */
  final boolean isAuth;

  Topic(String coreName, boolean isAuth) {
    this.coreName = coreName;
    this.isAuth = isAuth;
  }

  static Topic named(String coreName) {
    for (Topic topic : values()) {
      if (topic.coreName.equals(coreName)) {
        return topic;
      }
    }
    throw Errors.internal("the native library asked about the unknown topic " + coreName, null);
  }
}
