package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** An image or a sound, as its {@link #type()} says. */
public final class MediaContent extends Content {
  MediaContent(Fields fields) {
    super(fields);
  }

  /** {@return the data, in base64} */
  public String data() {
    return fields.string("data");
  }

  /** {@return its media type} */
  public String mimeType() {
    return fields.string("mimeType");
  }

  /** {@return the decoded data} */
  public byte[] bytes() {
    return fields.base64("data");
  }
}
