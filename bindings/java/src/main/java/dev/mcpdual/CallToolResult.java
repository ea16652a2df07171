package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.ArrayList;
import java.util.List;

/** What a tool returned. */
public final class CallToolResult extends RoundResult {
  CallToolResult(Fields fields) {
    super(fields);
  }

  /** {@return its blocks} */
  public List<Content> content() {
    return fields.list("content", Content::of);
  }

  /** {@return whether the tool reports that it failed} */
  public boolean isError() {
    return fields.flag("isError");
  }

  /** {@return the blocks of text, a line apart} */
  public String text() {
    List<String> texts = new ArrayList<>();
    for (Content block : content()) {
      if (block instanceof TextContent text) {
        texts.add(text.text());
      }
    }
    return texts.size() == 1 ? texts.get(0) : String.join("\n", texts);
  }

  /** {@return the structured content as maps, lists and scalars, or null} */
  public Object structuredContent() {
    return fields.get("structuredContent");
  }

  /**
   * Reads the structured content with Jackson, ignoring fields that the type lacks.
   *
   * @param <T> the type to read
   * @param type a record or a class of your own, or {@code JsonNode}
   * @return the value, or null if there is no structured content
   */
  public <T> T structuredContent(Class<T> type) {
    return fields.convert("structuredContent", type);
  }
}
