import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Calls the C library through {@code java.lang.foreign}, with no JNI and no jar. It needs Java 22.
 *
 * <pre>
 * java --enable-native-access=ALL-UNNAMED examples/java/Panama.java /usr/local/lib/libmcpdual.so URL
 * </pre>
 */
@SuppressWarnings("restricted")
public class Panama {
  private final SymbolLookup library;

  /** Where a function that fails stores its {@code mcpdual_error *}. */
  private final MemorySegment error = Arena.ofAuto().allocate(ADDRESS);

  Panama(Path file) {
    // The library has threads of its own, so it must stay loaded.
    library = SymbolLookup.libraryLookup(file, Arena.global());
  }

  public static void main(String[] args) throws Throwable {
    new Panama(Path.of(args[0])).echo(args[1]);
  }

  void echo(String url) throws Throwable {
    try (Arena arena = Arena.ofConfined()) {
      var client = checked("mcpdual_client_from_url", arena.allocateFrom(url), NULL, error);
      try {
        var arguments = arena.allocateFrom("{\"text\": \"hi\"}");
        var result =
            checked(
                "mcpdual_call_tool", client, arena.allocateFrom("echo"), arguments, NULL, error);
        System.out.println(text("mcpdual_era", client) + " " + text("mcpdual_result_text", result));
        call(null, "mcpdual_result_free", result);
      } finally {
        call(JAVA_BOOLEAN, "mcpdual_close", client, NULL);
        call(null, "mcpdual_client_free", client);
      }
    }
  }

  /** Calls a function whose arguments are all pointers. {@code returns} is null for void. */
  private Object call(MemoryLayout returns, String name, Object... arguments) throws Throwable {
    MemoryLayout[] pointers = new MemoryLayout[arguments.length];
    Arrays.fill(pointers, ADDRESS);
    var type =
        returns == null
            ? FunctionDescriptor.ofVoid(pointers)
            : FunctionDescriptor.of(returns, pointers);
    return Linker.nativeLinker()
        .downcallHandle(library.find(name).orElseThrow(), type)
        .invokeWithArguments(arguments);
  }

  /** Calls a function that returns an object, or NULL and an error. */
  private MemorySegment checked(String name, Object... arguments) throws Throwable {
    var object = (MemorySegment) call(ADDRESS, name, arguments);
    if (object.equals(NULL)) {
      MemorySegment failure = error.get(ADDRESS, 0);
      String message = text("mcpdual_error_message", failure);
      call(null, "mcpdual_error_free", failure);
      throw new IllegalStateException(message);
    }
    return object;
  }

  private String text(String name, MemorySegment owner) throws Throwable {
    return ((MemorySegment) call(ADDRESS, name, owner)).reinterpret(Long.MAX_VALUE).getString(0);
  }
}
