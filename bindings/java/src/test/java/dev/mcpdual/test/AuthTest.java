package dev.mcpdual.test;

import static dev.mcpdual.test.Support.assertFails;
import static dev.mcpdual.test.Support.echo;
import static dev.mcpdual.test.Support.get;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpdual.Auth;
import dev.mcpdual.AuthorizationRequest;
import dev.mcpdual.LoginStore;
import dev.mcpdual.McpClientAdapter;
import dev.mcpdual.McpException.Kind;
import dev.mcpdual.Token;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuthTest {
  @AutoClose private final Fixture server = Fixture.http("modern", "--auth");
  @AutoClose private final McpClientAdapter client = server.client();

  private static String consent(AuthorizationRequest login) {
    return Support.redirectOf(login.url());
  }

  @Test
  void aFixedToken() {
    assertEquals(401, assertFails(Kind.AUTH, client::start).status());
    client.setAuth(Auth.token("fixture-token"));
    assertEquals("hi", echo(client, "hi"));
  }

  @Test
  void aTokenCallbackIsAskedAgainAfterARefusal() {
    List<Boolean> rejections = new CopyOnWriteArrayList<>();
    client.setAuth(
        Auth.tokenCallback(
            request -> {
              rejections.add(request.rejected());
              return request.rejected()
                  ? new Token("fixture-token", Duration.ofHours(1))
                  : new Token("stale");
            }));
    assertEquals("hi", client.callToolAsync("echo", Map.of("text", "hi")).join().text());
    assertEquals(List.of(false, true), rejections);
    assertFalse(new Token("hunter2").toString().contains("hunter2"));
  }

  @Test
  void aCallbackThatThrowsFailsOneCall() {
    AtomicInteger asked = new AtomicInteger();
    client.setAuth(
        Auth.tokenCallback(
            request -> {
              if (asked.getAndIncrement() == 0) {
                throw new IllegalStateException("the vault is locked");
              }
              return new Token("fixture-token");
            }));
    var error = assertFails(Kind.AUTH, () -> echo(client, "hi"));
    assertInstanceOf(IllegalStateException.class, error.getCause());
    assertEquals("hi", echo(client, "hi"));
  }

  @Test
  void clientCredentials() {
    client.setAuth(
        Auth.clientCredentials("fixture-client")
            .clientSecret("fixture-secret")
            .scopes(List.of("mcp")));
    assertEquals(List.of("mcp"), client.login().scopes());
    assertEquals("hi", echo(client, "hi"));
  }

  @Test
  void aCallLogsInAndAFileKeepsTheLogin(@TempDir Path folder) throws Exception {
    Auth stored = Auth.oauth().clientName("Test").file(folder.resolve("logins.json"));
    client.setAuth(stored.onAuthorize(AuthTest::consent));
    assertEquals("hi", echo(client, "hi"));
    get(server.url.resolve("/oauth/test/expire").toString());
    try (var later = server.client()) {
      later.setAuth(stored);
      assertEquals("hi", echo(later, "hi"));
      assertTrue(later.logout());
      assertFails(Kind.AUTH, () -> echo(later, "hi"));
    }
    JsonNode counts =
        Support.JSON.readTree(get(server.url.resolve("/oauth/test/counts").toString()).body());
    assertEquals("1 1", counts.get("logins") + " " + counts.get("refreshes"));
  }

  @Test
  void aLoginInTwoStepsEndsOnAnotherClientWithTheSameStore() {
    Map<String, String> saved = new ConcurrentHashMap<>();
    Auth auth =
        Auth.oauth()
            .redirectUri("https://app.example/callback")
            .store(
                new LoginStore() {
                  @Override
                  public String load(String key) {
                    return saved.get(key);
                  }

                  @Override
                  public void save(String key, String value) {
                    saved.compute(key, (same, old) -> value);
                  }
                });
    client.setAuth(auth);
    String redirect = consent(client.beginLogin());
    try (var other = server.client()) {
      other.setAuth(auth);
      assertFalse(other.finishLoginAsync(redirect).join().issuer().isEmpty());
      assertEquals("hi", echo(other, "hi"));
      assertTrue(saved.toString().contains("fixture-access-"));
      assertTrue(other.logoutAsync().join());
      assertFalse(saved.toString().contains("fixture-access-"));
    }
  }

  @Test
  void aLoginEndsOnLoopback() {
    client.setAuth(Auth.oauth());
    AuthorizationRequest login = client.beginLoginAsync().join();
    assertTrue(login.listening());
    assertTrue(login.url().contains("state="));
    assertFalse(login.toString().contains("state="));
    var finished = client.finishLoginAsync(null);
    get(consent(login));
    finished.join();
    assertEquals("hi", echo(client, "hi"));
  }
}
