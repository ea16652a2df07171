package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.Map;

/** One event of a {@link Subscription}. */
public final class Notification extends McpValue {
  Notification(Fields fields) {
    super(fields);
  }

  /** {@return its name, such as {@code notifications/tools/list_changed}} */
  public String method() {
    return fields.string("method");
  }

  /** {@return its parameters} */
  public Map<String, Object> params() {
    return fields.map("params");
  }

  /**
   * {@return whether this event of mcpdual's own says that others may have been lost} If so, fetch
   * again whatever you follow.
   */
  public boolean missed() {
    return fields.flag("missed");
  }
}
