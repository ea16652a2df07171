package dev.mcpdual;

/** Your own place for one user's logins. Keys hold no secret. Values do, and are opaque. */
public interface LoginStore {
  /**
   * Reads a value.
   *
   * @param key its key
   * @return what was saved, or null
   */
  String load(String key);

  /**
   * Replaces a value.
   *
   * @param key its key
   * @param value the new value, or null to remove it
   */
  void save(String key, String value);
}
