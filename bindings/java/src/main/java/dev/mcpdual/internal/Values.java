package dev.mcpdual.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Converts options and parameters to the forms that the core takes. Null stays null. */
public final class Values {
  private Values() {}

  /** An object from alternating names and values. Null values are left out. */
  public static Map<String, Object> object(Object... pairs) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i + 1] != null) {
        object.put((String) pairs[i], pairs[i + 1]);
      }
    }
    return object;
  }

  /** A copy of the map with one value set, or removed if it is null. */
  public static <K, V> Map<K, V> with(Map<K, V> map, K key, V value) {
    Map<K, V> copy = new HashMap<>(map);
    if (value == null) {
      copy.remove(key);
    } else {
      copy.put(key, value);
    }
    return copy;
  }

  public static Double millis(Duration length) {
    return length == null ? null : length.getSeconds() * 1e3 + length.getNano() / 1e6;
  }

  public static String path(Path path) {
    return path == null ? null : path.toString();
  }

  public static Map<String, Object> copy(Map<String, ?> map) {
    return map == null ? null : new LinkedHashMap<>(map);
  }

  public static List<String> copy(List<String> list) {
    return list == null ? null : List.copyOf(list);
  }
}
