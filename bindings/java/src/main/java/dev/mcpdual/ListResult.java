package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** A whole list, or one page of it. */
public abstract sealed class ListResult extends McpValue
    permits ListToolsResult, ListResourcesResult, ListResourceTemplatesResult, ListPromptsResult {
  ListResult(Fields fields) {
    super(fields);
  }

  /**
   * {@return the cursor of the next page, or null} Only a call with {@link CallOptions#page} gets
   * one.
   */
  public String nextCursor() {
    return fields.optionalString("nextCursor");
  }

  /**
   * {@return the servers that a group's list lacks} Each has its error's message, or null if it is
   * late.
   */
  public Map<String, String> leftOut() {
    Fields reasons = fields.fields("leftOut");
    Map<String, String> servers = new LinkedHashMap<>();
    reasons.all().keySet().forEach(name -> servers.put(name, reasons.optionalString(name)));
    return Collections.unmodifiableMap(servers);
  }

  /** {@return how long this stays fresh, in milliseconds} */
  public long ttlMs() {
    return fields.integer("ttlMs");
  }

  /** {@return {@code public} or {@code private}} */
  public String cacheScope() {
    return fields.string("cacheScope");
  }
}
