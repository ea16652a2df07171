package dev.mcpdual.test;

import static dev.mcpdual.test.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.McpClientAdapter;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loading, unloading and exiting. */
class JvmTest {
  private static final List<String> CLASS_PATH =
      List.of(System.getProperty("java.class.path").split(File.pathSeparator));

  @AutoClose private final Fixture server = Fixture.stdio("modern");
  @TempDir Path folder;

  private String[] guestArguments(String ending, int bytes) {
    return Stream.concat(Stream.of(ending, String.valueOf(bytes)), server.command.stream())
        .toArray(String[]::new);
  }

  private String runGuest(int bytes, String... flags) throws Exception {
    List<String> arguments = new ArrayList<>(List.of(flags));
    arguments.add(Guest.class.getName());
    arguments.addAll(List.of(guestArguments("leave", bytes)));
    return Support.output(Support.java(CLASS_PATH, arguments));
  }

  private WeakReference<ClassLoader> runInNewLoader() throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : CLASS_PATH) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (var loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      loader
          .loadClass(Guest.class.getName())
          .getMethod("main", String[].class)
          .invoke(null, (Object) guestArguments("close", 1));
      return new WeakReference<>(loader);
    }
  }

  private Path libraryCopy() throws Exception {
    String name = System.mapLibraryName("mcpdual_jni");
    try (var library =
        McpClientAdapter.class.getResourceAsStream(
            "native/" + System.getProperty("os.arch") + "/" + name)) {
      Files.copy(library, folder.resolve(name));
    }
    return folder.resolve(name);
  }

  @Test
  void twoClassLoadersWorkAndCanBeUnloaded() throws Exception {
    var loaders = List.of(runInNewLoader(), runInNewLoader());
    assertEquals(2, server.events("run").size());
    eventually(
        () -> {
          System.gc();
          return loaders.stream().allMatch(loader -> loader.refersTo(null));
        });
  }

  @Test
  void twoClassLoadersCanNameOneLibrary() throws Exception {
    System.setProperty("mcpdual.library", libraryCopy().toString());
    try {
      runInNewLoader();
      runInNewLoader();
    } finally {
      System.clearProperty("mcpdual.library");
    }
    assertEquals(2, server.events("run").size());
  }

  @Test
  void aNamedLibraryNeedsNoTemporaryFolder() throws Exception {
    String nowhere = "-Djava.io.tmpdir=" + Files.createFile(folder.resolve("file"));
    assertTrue(runGuest(1, nowhere).matches("config: .*java.io.tmpdir.*mcpdual.library"));
    assertEquals("1", runGuest(1, nowhere, "-Dmcpdual.library=" + libraryCopy()));
    assertTrue(runGuest(1, "-Dmcpdual.library=/no/such.so").matches("config: .*/no/such.so.*"));
  }

  @Test
  void exitClosesClientsAndLeavesNoFile() throws Exception {
    assertEquals("1", runGuest(1, "-Djava.io.tmpdir=" + folder));
    assertEquals(1, server.events("end").size());
    assertFalse(server.isRunning());
    assertEquals(0, folder.toFile().list().length);
  }

  @Test
  void aLargeTextNeedsTwiceItsSizeOfHeapAndFailsClearlyWithLess() throws Exception {
    assertEquals(String.valueOf(24 << 20), runGuest(24 << 20, "-Xmx64m", "-Xmn4m"));
    assertTrue(runGuest(24 << 20, "-Xmx16m").matches("limit: .*-Xmx. The outcome is unknown.*"));
  }

  @Test
  void theJarIsAModule() throws Exception {
    String modules = String.join(File.pathSeparator, Support.USERS_JARS);
    assertEquals("1", runGuest(1, "--module-path", modules, "--add-modules", "dev.mcpdual"));
  }

  @Test
  void aCallDoesNotStartDatabind() throws Exception {
    String loaded = runGuest(1, "-verbose:class");
    assertTrue(loaded.contains("jackson.core.JsonFactory"));
    assertFalse(loaded.contains("jackson.databind"));
  }
}
