package dev.mcpdual.test;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpdual.McpClientAdapter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A fixture server, on HTTP or for a client to start on stdio, and its record of the wire. */
final class Fixture implements AutoCloseable {
  final List<String> command = new ArrayList<>();
  private final Path record;
  private final Process process;

  /** Null on stdio. */
  final URI url;

  private Fixture(boolean http, boolean recorded, String kind, String... flags) {
    try {
      record = Files.createTempFile("mcpdual", ".jsonl");
      command.addAll(List.of(System.getenv("MCPDUAL_FIXTURE"), kind));
      if (recorded) {
        command.addAll(List.of("--record", record.toString()));
      }
      command.addAll(List.of(flags));
      if (http) {
        command.add("--http");
      }
      process = http ? new ProcessBuilder(command).start() : null;
      url = http ? URI.create(process.inputReader().readLine()) : null;
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  static Fixture http(String kind, String... flags) {
    return new Fixture(true, true, kind, flags);
  }

  static Fixture stdio(String kind, String... flags) {
    return new Fixture(false, true, kind, flags);
  }

  static Fixture on(String transport, String kind, String... flags) {
    return new Fixture(transport.equals("http"), true, kind, flags);
  }

  /** A modern server for more calls than a record should hold. */
  static Fixture unrecorded(String transport) {
    return new Fixture(transport.equals("http"), false, "modern");
  }

  McpClientAdapter client() {
    return url == null ? new McpClientAdapter(command) : new McpClientAdapter(url);
  }

  /** The URL or the command, as a program's arguments. */
  List<String> target() {
    return url == null ? command : List.of(url.toString());
  }

  /** Its entry in a config file. */
  Map<String, Object> entry() {
    return url == null
        ? Map.of("command", command.get(0), "args", command.subList(1, command.size()))
        : Map.of("url", url);
  }

  List<JsonNode> events(String event) {
    try {
      String text = Files.readString(record);
      String wholeLines = text.substring(0, text.lastIndexOf('\n') + 1);
      return Support.JSON
          .readerFor(JsonNode.class)
          .<JsonNode>readValues(wholeLines)
          .readAll()
          .stream()
          .filter(line -> line.path("event").asText().equals(event))
          .toList();
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  /** The messages with this JSON-RPC method or HTTP verb. */
  List<JsonNode> sent(String name) {
    return events("message").stream()
        .filter(
            line ->
                line.at("/message/method").asText().equals(name)
                    || line.path("verb").asText().equals(name))
        .toList();
  }

  boolean isRunning() {
    return events("start").stream()
        .anyMatch(start -> ProcessHandle.of(start.get("pid").asLong()).isPresent());
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroy();
      process.onExit().join();
    }
    record.toFile().delete();
  }
}
