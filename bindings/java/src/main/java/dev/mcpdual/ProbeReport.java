package dev.mcpdual;

import dev.mcpdual.internal.Fields;
import java.util.List;

/** Which protocol versions a server supports. */
public final class ProbeReport extends McpValue {
  ProbeReport(Fields fields) {
    super(fields);
  }

  /** {@return what a client will use: {@code modern}, {@code legacy} or {@code unknown}} */
  public String era() {
    return fields.string("era");
  }

  /** {@return the version that a client will use, or null} */
  public String protocolVersion() {
    return fields.optionalString("protocolVersion");
  }

  /** {@return the versions that it supports, newest first} */
  public List<String> supportedVersions() {
    return fields.strings("supportedVersions");
  }

  /** {@return every version that mcpdual knows or the server lists, newest first} */
  public List<VersionSupport> versions() {
    return fields.list("versions", VersionSupport::new);
  }

  /** {@return whether it refuses requests without its legacy session, or null} */
  public Boolean sessionRequired() {
    return fields.optionalFlag("sessionRequired");
  }

  /** {@return what it can do, or null} */
  public ServerCapabilities capabilities() {
    return fields.optional("capabilities", ServerCapabilities::new);
  }

  /** {@return its name and version, as it reports them itself, or null} */
  public Implementation serverInfo() {
    return fields.optional("serverInfo", Implementation::new);
  }

  /** {@return its advice to a model, or null} */
  public String instructions() {
    return fields.optionalString("instructions");
  }

  /** {@return why the era is unknown, or null} */
  public McpException error() {
    return fields.optional("error", McpException::of);
  }
}
