package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** The values that an argument might take. */
public final class Completion extends McpValue {
  Completion(Fields fields) {
    super(fields);
  }

  /** {@return the values, best first} */
  public List<String> values() {
    return fields.strings("values");
  }

  /** {@return how many there are in all, or null} */
  public Long total() {
    return fields.optionalInteger("total");
  }

  /** {@return whether some were left out} */
  public boolean hasMore() {
    return fields.flag("hasMore");
  }
}
