/**
 * An MCP client that detects a server's protocol era, and returns modern types either way. Start at
 * {@link dev.mcpdual.McpClientAdapter}.
 *
 * <p>A value's accessors have the protocol's names. One whose field is optional returns null when
 * it is absent, except that a list is then empty. Free-form JSON is made of {@code Map}, {@code
 * List}, {@code String}, {@code Number}, {@code Boolean} and null.
 */
package dev.mcpdual;
