package dev.mcpdual;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.mcpdual.internal.Fields;
import java.util.Map;

/**
 * An immutable JSON object of the protocol. It keeps every field, including those that have no
 * accessor. Jackson 2 and 3 both serialize it as that object.
 */
@JsonAutoDetect(
    fieldVisibility = Visibility.NONE,
    getterVisibility = Visibility.NONE,
    isGetterVisibility = Visibility.NONE)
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
  @JsonAnyGetter
  @JsonInclude(content = JsonInclude.Include.ALWAYS)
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
