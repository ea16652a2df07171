package dev.mcpdual;

import dev.mcpdual.internal.Fields;

/** How one server of a group is doing. */
public final class ServerStatus extends McpValue {
  ServerStatus(Fields fields) {
    super(fields);
  }

  /** {@return its name in the config} */
  public String name() {
    return fields.string("name");
  }

  /** {@return {@code stdio} or {@code http}, or null if its entry is wrong} */
  public String transport() {
    return fields.optionalString("transport");
  }

  /** {@return {@code connecting}, {@code ready}, {@code failed} or {@code disabled}} */
  public String state() {
    return fields.string("state");
  }

  /** {@return {@code modern} or {@code legacy}, or null until that is known} */
  public String era() {
    return fields.optionalString("era");
  }

  /** {@return the version in use, or null} */
  public String protocolVersion() {
    return fields.optionalString("protocolVersion");
  }

  /** {@return how many tools it has, or null unless it is ready} */
  public Long tools() {
    return fields.optionalInteger("tools");
  }

  /** {@return how many milliseconds it first took to list its tools or to fail, or null} */
  public Long elapsedMs() {
    return fields.optionalInteger("elapsedMs");
  }

  /** {@return why it failed, or null} */
  public McpException error() {
    return fields.optional("error", McpException::of);
  }
}
