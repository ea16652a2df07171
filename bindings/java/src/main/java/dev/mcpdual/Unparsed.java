package dev.mcpdual;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A JSON value that is still text. It can be taken apart whatever its numbers. */
final class Unparsed {
  private final byte[] source;
  private final int start;
  private final int end;
  private volatile List<Unparsed> parts;

  private Unparsed(byte[] source, int start, int end) {
    while (start < end && Character.isWhitespace(source[start])) {
      start++;
    }
    this.source = source;
    this.start = start;
    this.end = end;
  }

  static Map<String, Unparsed> members(byte[] object) {
    List<Unparsed> parts = new Unparsed(object, 0, object.length).parts();
    Map<String, Unparsed> members = new HashMap<>();
    for (int at = 0; at + 1 < parts.size(); at += 2) {
      members.put(String.valueOf(parts.get(at).value()), parts.get(at + 1));
    }
    return members;
  }

  boolean startsWith(char mark) {
    return start < end && source[start] == mark;
  }

  byte[] bytes() {
    return Arrays.copyOfRange(source, start, end);
  }

  Object value() {
    return JsonReader.readValue(bytes());
  }

  /** An array's items, or an object's names and values in turn. */
  List<Unparsed> parts() {
    if (parts == null) {
      parts = split();
    }
    return parts;
  }

  private List<Unparsed> split() {
    List<Unparsed> found = new ArrayList<>();
    int depth = 0;
    int from = start + 1;
    for (int at = start; at < end; at++) {
      byte mark = source[at];
      if (mark == '"') {
        at = closingQuote(at + 1);
      } else if (mark == '{' || mark == '[') {
        depth++;
      } else if (mark == '}' || mark == ']'
          ? --depth == 0
          : depth == 1 && (mark == ',' || mark == ':')) {
        Unparsed part = new Unparsed(source, from, at);
        if (part.start < part.end) {
          found.add(part);
        }
        from = at + 1;
      }
    }
    return found;
  }

  private int closingQuote(int at) {
    while (at < end && source[at] != '"') {
      at += source[at] == '\\' ? 2 : 1;
    }
    return at;
  }
}
