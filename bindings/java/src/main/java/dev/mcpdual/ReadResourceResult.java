package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** What a resource holds. */
public final class ReadResourceResult extends RoundResult {
  ReadResourceResult(Fields fields) {
    super(fields);
  }

  /** {@return its parts} */
  public List<ResourceContents> contents() {
    return fields.list("contents", ResourceContents::new);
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
