import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What the server offers, free of either era's types. */
final class Offer {
    static final String GREETING_URI = "interop://greeting";
    static final String ITEM_TEMPLATE = "interop://items/{id}";
    static final List<Action> TOOLS = List.of(
            new Action("echo", Map.of("text", type("string")), input -> (String) input.get("text")),
            new Action(
                    "add",
                    Map.of("a", type("integer"), "b", type("integer")),
                    input -> String.valueOf((int) input.get("a") + (int) input.get("b"))),
            new Action("count", Map.of("steps", type("integer")), input -> "Counted to " + input.get("steps")));

    record Action(String name, Map<String, Object> properties, Function<Map<String, Object>, String> answer) {
        Map<String, Object> schema() {
            return Map.of("type", "object", "properties", properties, "required", List.copyOf(properties.keySet()));
        }
    }

    /** How many progress notifications a call with these arguments sends. */
    static int steps(Map<String, Object> input) {
        return (int) input.getOrDefault("steps", 0);
    }

    static String read(String uri) {
        return uri.equals(GREETING_URI) ? "Hello from a resource" : "Item " + uri.substring(uri.lastIndexOf('/') + 1);
    }

    static String greet(Map<String, ?> input) {
        return "Say hello to " + input.get("name");
    }

    private static Map<String, Object> type(String name) {
        return Map.of("type", name);
    }
}
