package dev.mcpdual;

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

  /** {@return how long this stays fresh, in milliseconds} */
  public long ttlMs() {
    return fields.integer("ttlMs");
  }

  /** {@return {@code public} or {@code private}} */
  public String cacheScope() {
    return fields.string("cacheScope");
  }
}
