package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/**
 * What a server says of itself. A legacy server's is built from its answer to {@code initialize}.
 */
public final class DiscoverResult extends McpValue {
  DiscoverResult(Fields fields) {
    super(fields);
  }

  /** {@return the protocol versions that it speaks} */
  public List<String> supportedVersions() {
    return fields.strings("supportedVersions");
  }

  /** {@return what it can do} */
  public ServerCapabilities capabilities() {
    return new ServerCapabilities(fields.fields("capabilities"));
  }

  /** {@return its advice to a model, or null} */
  public String instructions() {
    return fields.optionalString("instructions");
  }

  /** {@return how long this stays fresh, in milliseconds} */
  public long ttlMs() {
    return fields.integer("ttlMs");
  }

  /** {@return {@code public} or {@code private}} */
  public String cacheScope() {
    return fields.string("cacheScope");
  }

  /** {@return the server's name and version, or null} */
  public Implementation serverInfo() {
    return fields
        .fields("_meta")
        .optional("io.modelcontextprotocol/serverInfo", Implementation::new);
  }
}
