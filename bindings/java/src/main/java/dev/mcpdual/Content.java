package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/**
 * One block of a tool's result or a prompt's message. A type that this release does not know is a
 * plain {@code Content}.
 */
public sealed class Content extends McpValue
    permits TextContent, MediaContent, ResourceLink, EmbeddedResource {
  Content(Fields fields) {
    super(fields);
  }

  /** {@return its type, such as {@code text}} */
  public String type() {
    return fields.string("type");
  }

  /** {@return hints on how to use or show it, or null} */
  public Annotations annotations() {
    return fields.optional("annotations", Annotations::new);
  }

  static Content of(Fields fields) {
    return switch (fields.string("type")) {
      case "text" -> new TextContent(fields);
      case "image", "audio" -> new MediaContent(fields);
      case "resource_link" -> new ResourceLink(fields);
      case "resource" -> new EmbeddedResource(fields);
      default -> new Content(fields);
    };
  }
}
