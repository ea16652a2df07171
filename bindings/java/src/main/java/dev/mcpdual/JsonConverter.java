package dev.mcpdual;

/** The host's own way to write its types as JSON, such as {@code mapper::writeValueAsString}. */
@FunctionalInterface
public interface JsonConverter {
  /**
   * Writes one value. It may be called from any thread.
   *
   * @param value anything but a string, a number, a boolean, a map, a collection or a type of
   *     mcpdual's
   * @return its JSON text, or null to leave it to mcpdual
   * @throws Exception to refuse it. The call then fails with {@code CONFIG}, and this as its cause.
   */
  String toJson(Object value) throws Exception;
}
