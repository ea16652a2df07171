package dev.mcpdual.test;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The JVM leaves its files and sockets inheritable, and a stdio server must get none of them. */
class DescriptorTest {
  @Test
  void aServerGetsItsThreePipesAndNothingElse(@TempDir Path folder) throws Exception {
    File file = Files.createFile(folder.resolve("private")).toFile();
    List<Closeable> held = new ArrayList<>();
    // A fixture that keeps no record opens nothing itself.
    try (var server = Fixture.unrecorded("stdio");
        var client = server.client()) {
      // So many that the socket gets a high number.
      for (int i = 0; i < 300; i++) {
        held.add(new FileInputStream(file));
      }
      held.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));

      var seen = (Map<?, ?>) client.callTool("inspect", Map.of()).structuredContent();
      String[] numbers = new File("/proc/" + seen.get("pid") + "/fd").list();
      assertEquals(Set.of("0", "1", "2"), Set.of(numbers));
    } finally {
      for (Closeable descriptor : held) {
        descriptor.close();
      }
    }
  }
}
