import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the harness asks for, and the checks of what came back. */
final class Job {
    static final String TOOL = "run";

    /** Null if the server is a command. */
    final String url;
    final List<String> command;
    final String caFile;
    final boolean http2;
    final String config;
    final String operation;
    final Map<String, Object> arguments;
    final List<String> uris;
    final boolean reconnect;
    final long expected;
    private final String ending;

    Job(List<String> words) throws IOException {
        Map<String, String> fields = new HashMap<>();
        for (String word : words) {
            String[] pair = word.split("=", 2);
            fields.put(pair[0], pair[1]);
        }
        url = fields.get("url");
        command = url == null ? List.of(fields.get("program"), fields.get("argument")) : List.of();
        config = fields.get("config");
        caFile = fields.get("ca_file");
        http2 = fields.get("transport").equals("h2");
        operation = fields.get("operation");
        arguments = Map.of("text", Files.readString(Path.of(fields.get("text_file"))));
        uris = List.of(fields.get("uris").split(" "));
        reconnect = fields.containsKey("reconnect");
        expected = Long.parseLong(fields.get("expected"));
        ending = fields.get("ending");
    }

    void checkCount(long found) {
        if (found != expected) {
            throw new IllegalStateException("wrong result: expected " + expected + ", found " + found);
        }
    }

    /** Takes a text block's text, or an image's base64. */
    void checkText(String text) {
        if (!text.endsWith(ending)) {
            throw new IllegalStateException("wrong result: the text ends differently");
        }
        checkCount(text.length());
    }

    /** Takes structured content as maps and lists. */
    void checkRows(Object structuredContent) {
        long sum = 0;
        for (Object item : (List<?>) ((Map<?, ?>) structuredContent).get("rows")) {
            Map<?, ?> row = (Map<?, ?>) item;
            sum += ((Number) row.get("id")).longValue() + ((String) row.get("name")).length();
        }
        checkCount(sum);
    }

    /** The weights of all tools add up to the count to check. */
    static long weighTool(String name, String description, Map<String, ?> inputSchema) {
        return name.length() + description.length() + ((Map<?, ?>) inputSchema.get("properties")).size();
    }
}
