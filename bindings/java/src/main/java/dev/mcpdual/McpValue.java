package dev.mcpdual;

import java.util.Map;

/**
 * An immutable JSON object of the protocol. It keeps every field, including those that have no
 * accessor.
 */
public class McpValue {
  final Fields fields;

  McpValue(Fields fields) {
    this.fields = fields;
  }

  /** {@return the JSON text, in the protocol's names} */
  public final String toJson() {
    return fields.toJson();
  }

  /** {@return every field, in the protocol's names} */
  public final Map<String, Object> toMap() {
    return fields.all();
  }

  /** {@return the field {@code _meta}, which is empty if there is none} */
  public final Map<String, Object> meta() {
    return fields.map("_meta");
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof McpValue value
        && getClass() == value.getClass()
        && toMap().equals(value.toMap());
  }

  @Override
  public final int hashCode() {
    return toMap().hashCode();
  }

  @Override
  public String toString() {
    return getClass().getSimpleName() + toJson();
  }
}
