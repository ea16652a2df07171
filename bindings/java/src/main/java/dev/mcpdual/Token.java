package dev.mcpdual;

import java.time.Duration;

/**
 * What a token callback supplies.
 *
 * @param value the bearer token
 * @param lifetime how long it may be used, or null for until the server refuses it
 */
public record Token(String value, Duration lifetime) {
  /**
   * A token that lasts until the server refuses it.
   *
   * @param value the bearer token
   */
  public Token(String value) {
    this(value, null);
  }

  /** Leaves out the value. */
  @Override
  public String toString() {
    return "Token[lifetime=" + lifetime + "]";
  }
}
