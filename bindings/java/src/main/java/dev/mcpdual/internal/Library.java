package dev.mcpdual.internal;

import static java.nio.file.StandardOpenOption.WRITE;

import dev.mcpdual.McpException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/** Finds and loads the native library. */
final class Library {
  private static final String PROPERTY = "mcpdual.library";
  private static final String FILE = System.mapLibraryName("mcpdual_jni");
  private static final boolean WINDOWS = FILE.endsWith(".dll");

  private static boolean loaded;

  private Library() {}

  /** After a failure the next call tries again, so that every caller is told the cause. */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    String named = System.getProperty(PROPERTY);
    try {
      if (named == null) {
        loadCopy(bundled());
      } else {
        loadFile(Path.of(named).toAbsolutePath());
      }
    } catch (IOException | UnsatisfiedLinkError cause) {
      String advice =
          named == null
              ? "It is unpacked into java.io.tmpdir, which must allow programs to run. Or name a"
                  + " copy with"
              : "Check";
      throw new McpException(
          McpException.Kind.CONFIG,
          "cannot load " + FILE + ": " + cause + ". " + advice + " the system property " + PROPERTY,
          cause);
    }
    loaded = true;
    // On other systems the core closes its clients at exit by itself. That is better: it runs after
    // the program's own hooks, and does not keep our class loader alive.
    if (WINDOWS) {
      Runtime.getRuntime().addShutdownHook(new Thread(Native::shutdown, "mcpdual-shutdown"));
    }
  }

  private static InputStream bundled() {
    String processor = System.getProperty("os.arch");
    InputStream library =
        Library.class.getResourceAsStream("/dev/mcpdual/native/" + processor + "/" + FILE);
    if (library == null) {
      throw Errors.config(
          "this jar has no "
              + FILE
              + " for "
              + processor
              + ". Build the jar on this platform, or name a library with the system property "
              + PROPERTY);
    }
    return library;
  }

  private static void loadFile(Path file) throws IOException {
    try {
      System.load(file.toString());
    } catch (UnsatisfiedLinkError refusal) {
      // The JVM gives a file to one class loader only.
      try {
        loadCopy(Files.newInputStream(file));
      } catch (IOException | UnsatisfiedLinkError again) {
        refusal.addSuppressed(again);
        throw refusal;
      }
    }
  }

  /** Each class loader gets a new file, which no other user can have planted or can replace. */
  private static void loadCopy(InputStream library) throws IOException {
    try (library) {
      Path copy = createPrivateFile();
      try {
        try (var output = Files.newOutputStream(copy, WRITE)) {
          library.transferTo(output);
        }
        System.load(copy.toString());
      } finally {
        if (!copy.toFile().delete()) {
          copy.toFile().deleteOnExit();
        }
      }
    }
  }

  /** Not {@code Files.createTempFile}, whose {@code SecureRandom} is slow to start. */
  private static Path createPrivateFile() throws IOException {
    Path folder = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    FileAttribute<?>[] ownerOnly =
        WINDOWS
            ? new FileAttribute<?>[0]
            : new FileAttribute<?>[] {
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))
            };
    while (true) {
      try {
        return Files.createFile(
            folder.resolve(Long.toHexString(System.nanoTime()) + "-" + FILE), ownerOnly);
      } catch (FileAlreadyExistsException taken) {
        continue;
      }
    }
  }
}
