package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.nio.charset.StandardCharsets;

/** What a resource holds: either text or a blob. */
public final class ResourceContents extends McpValue {
  ResourceContents(Fields fields) {
    super(fields);
  }

  /** {@return the resource's URI} */
  public String uri() {
    return fields.string("uri");
  }

  /** {@return its media type, or null} */
  public String mimeType() {
    return fields.optionalString("mimeType");
  }

  /** {@return the text, or null} */
  public String text() {
    return fields.optionalString("text");
  }

  /** {@return the blob in base64, or null} */
  public String blob() {
    return fields.optionalString("blob");
  }

  /** {@return the decoded blob, or the text in UTF-8} */
  public byte[] bytes() {
    return blob() == null
        ? fields.string("text").getBytes(StandardCharsets.UTF_8)
        : fields.base64("blob");
  }
}
