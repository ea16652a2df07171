package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException.Kind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A fixture behind the JDK's own TLS, with certificates from keytool. */
class TrustStoreTest {
  private static final String PASSWORD = "changeit";

  private static KeyStore serverKeys;
  private static KeyStore otherKeys;
  @AutoClose private static Fixture server;
  @AutoClose private static ServerSocket front;

  @BeforeAll
  static void serve(@TempDir Path folder) throws Exception {
    serverKeys = selfSigned(folder.resolve("server.p12"));
    otherKeys = selfSigned(folder.resolve("other.p12"));
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(serverKeys, PASSWORD.toCharArray());
    var tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    server = Fixture.http("modern");
    front =
        tls.getServerSocketFactory().createServerSocket(0, 8, InetAddress.getByName("127.0.0.1"));
    untilClosed(
        () -> {
          while (true) {
            Socket outer = front.accept();
            Socket inner = new Socket(server.url.getHost(), server.url.getPort());
            untilClosed(() -> relay(outer, inner));
            untilClosed(() -> relay(inner, outer));
          }
        });
  }

  private static KeyStore selfSigned(Path file) throws Exception {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    command.addAll(
        List.of(
            "-genkeypair -alias key -keyalg EC -dname CN=test -ext san=ip:127.0.0.1".split(" ")));
    command.addAll(List.of("-storepass", PASSWORD, "-keystore", file.toString()));
    Support.output(new ProcessBuilder(command).redirectErrorStream(true));
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  private interface SocketWork {
    void run() throws IOException;
  }

  private static void untilClosed(SocketWork work) {
    new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException closed) {
                // The client's side of the test sees whatever went wrong.
              }
            })
        .start();
  }

  private static void relay(Socket from, Socket to) throws IOException {
    try (from;
        to) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  private static KeyStore certificatesOf(KeyStore... sources) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    for (KeyStore source : sources) {
      store.setCertificateEntry("entry" + store.size(), source.getCertificate("key"));
    }
    return store;
  }

  private static McpClientAdapter client() {
    var client =
        new McpClientAdapter(
            URI.create("https://127.0.0.1:" + front.getLocalPort() + server.url.getPath()));
    client.setProxy("");
    return client;
  }

  @Test
  void aServerIsTrustedIfTheStoreHasItsCertificate() throws Exception {
    for (KeyStore store : List.of(certificatesOf(otherKeys, serverKeys), serverKeys)) {
      try (var client = client()) {
        client.setTrustStore(store);
        assertEquals("hi", echo(client, "hi"));
      }
    }
  }

  @Test
  void anotherStoreOrNoneDoesNotTrustIt() throws Exception {
    try (var client = client()) {
      client.setTrustStore(certificatesOf(otherKeys));
      assertTrue(assertFails(Kind.CONNECTION, client::start).getMessage().contains("certificate"));
      client.setTrustStore(serverKeys);
      client.setTrustStore(null);
      assertTrue(assertFails(Kind.CONNECTION, client::start).getMessage().contains("certificate"));
    }
  }

  @Test
  void textThatHoldsNoCertificateIsRefusedWithoutBeingQuoted() {
    String begin = "-----BEGIN CERTIFICATE-----\nc2VjcmV0\n";
    for (String text : List.of("c2VjcmV0", begin, begin + "-----END CERTIFICATE-----\n")) {
      try (var client = client()) {
        client.setCaCertificates(text);
        assertFalse(assertFails(Kind.CONFIG, client::start).getMessage().contains("c2VjcmV0"));
      }
    }
  }

  @Test
  void aStoreThatIsEmptyOrNotLoadedIsRefused() {
    try (var client = client()) {
      var empty = assertFails(Kind.CONFIG, () -> client.setTrustStore(certificatesOf()));
      assertTrue(empty.getMessage().contains("no certificate"));
      var unloaded =
          assertFails(Kind.CONFIG, () -> client.setTrustStore(KeyStore.getInstance("PKCS12")));
      assertTrue(unloaded.getMessage().contains("load"));
    }
  }
}
