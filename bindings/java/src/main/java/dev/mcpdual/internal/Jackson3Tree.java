package dev.mcpdual.internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads Jackson 3's trees by reflection, since only the host may have that library. */
final class Jackson3Tree {
  private Jackson3Tree() {}

  static boolean isNode(Class<?> type) {
    return nodeClass(type) != null;
  }

  /** One level of a tree as a map, a list or a scalar. Its children are still nodes. */
  static Object unwrap(Object node) throws IOException {
    String kind = call(node, "getNodeType").toString();
    return switch (kind) {
      case "OBJECT" -> members(node);
      case "ARRAY" -> items(node);
      case "STRING" -> call(node, "stringValue");
      case "NUMBER" -> call(node, "numberValue");
      case "BOOLEAN" -> call(node, "booleanValue");
      case "BINARY" -> call(node, "binaryValue");
      case "POJO" -> call(node, node.getClass(), "getPojo");
      case "NULL" -> null;
      default -> throw new IOException("a JsonNode of type " + kind + " has no JSON");
    };
  }

  private static Map<Object, Object> members(Object node) throws IOException {
    Map<Object, Object> members = new LinkedHashMap<>();
    for (Object property : (Set<?>) call(node, "properties")) {
      Map.Entry<?, ?> member = (Map.Entry<?, ?>) property;
      members.put(member.getKey(), member.getValue());
    }
    return members;
  }

  private static List<Object> items(Object node) {
    List<Object> items = new ArrayList<>();
    ((Iterable<?>) node).forEach(items::add);
    return items;
  }

  private static Object call(Object node, String method) throws IOException {
    return call(node, nodeClass(node.getClass()), method);
  }

  private static Object call(Object node, Class<?> owner, String method) throws IOException {
    try {
      return owner.getMethod(method).invoke(node);
    } catch (ReflectiveOperationException cause) {
      throw new IOException(node.getClass().getName() + " cannot be read", cause);
    }
  }

  private static Class<?> nodeClass(Class<?> type) {
    while (type != null && !type.getName().equals("tools.jackson.databind.JsonNode")) {
      type = type.getSuperclass();
    }
    return type;
  }
}
