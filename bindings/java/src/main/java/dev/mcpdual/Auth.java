package dev.mcpdual;

import dev.mcpdual.internal.Request;
import dev.mcpdual.internal.Topic;
import dev.mcpdual.internal.Values;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * How to authorize requests to an HTTP server. It is immutable: each method returns a changed copy.
 *
 * <pre>{@code
 * client.setAuth(Auth.oauth().browser(true).file(Path.of("logins.json")));
 * }</pre>
 *
 * <p>If a callback or a store throws, the call that needed it fails with {@code AUTH}, and has that
 * exception as its cause.
 */
public final class Auth {
  final Map<String, Object> options;
  final Map<Topic, Request.Handler> handlers;

  private Auth(Map<String, Object> options, Map<Topic, Request.Handler> handlers) {
    this.options = options;
    this.handlers = handlers;
  }

  /**
   * Sends a fixed bearer token with every request.
   *
   * @param token the token
   * @return the settings
   */
  public static Auth token(String token) {
    return oauth().with("token", Objects.requireNonNull(token));
  }

  /**
   * Asks for a token when there is none, it has expired, or the server has refused it. Concurrent
   * calls ask once.
   *
   * @param supply gives a token, and may block
   * @return the settings
   */
  public static Auth tokenCallback(Function<TokenRequest, Token> supply) {
    Objects.requireNonNull(supply);
    return oauth()
        .with("tokenCallback", true)
        .answering(
            Topic.TOKEN,
            question -> {
              Token token =
                  Objects.requireNonNull(
                      supply.apply(new TokenRequest(question)), "the token callback returned null");
              return Values.object(
                  "token", token.value(), "expiresInMs", Values.millis(token.lifetime()));
            });
  }

  /**
   * Logs a person in with OAuth, and keeps the login fresh. A call logs in by itself only with
   * {@link #browser} or {@link #onAuthorize}. Otherwise it fails with {@code AUTH} until {@code
   * beginLogin} and {@code finishLogin} have run.
   *
   * @return the settings
   */
  public static Auth oauth() {
    return new Auth(Map.of(), Map.of());
  }

  /**
   * Logs in as the client itself, with no person. It needs a {@link #clientSecret} or a {@link
   * #privateKeyFile}.
   *
   * @param clientId the client's id at the authorization server
   * @return the settings
   */
  public static Auth clientCredentials(String clientId) {
    return oauth().with("grant", "client_credentials").clientId(clientId);
  }

  /**
   * Uses a client that is already registered with the authorization server.
   *
   * @param id its id
   * @return the changed settings
   */
  public Auth clientId(String id) {
    return with("clientId", id);
  }

  /**
   * Proves the client's identity with a secret.
   *
   * @param secret the secret
   * @return the changed settings
   */
  public Auth clientSecret(String secret) {
    return with("clientSecret", secret);
  }

  /**
   * Proves the client's identity with a signed JWT.
   *
   * @param file a PEM file with an RSA, P-256, P-384 or Ed25519 key
   * @return the changed settings
   */
  public Auth privateKeyFile(Path file) {
    return with("privateKeyFile", Values.path(file));
  }

  /**
   * Uses one authorization server only. Without this, the client's credentials are bound to the
   * first.
   *
   * @param issuer its issuer URL
   * @return the changed settings
   */
  public Auth issuer(String issuer) {
    return with("issuer", issuer);
  }

  /**
   * Offers a client ID metadata document to authorization servers that take one.
   *
   * @param url its HTTPS URL
   * @return the changed settings
   */
  public Auth clientMetadataUrl(String url) {
    return with("clientMetadataUrl", url);
  }

  /**
   * Names the client on a consent page, after dynamic registration.
   *
   * @param name the name to show
   * @return the changed settings
   */
  public Auth clientName(String name) {
    return with("clientName", name);
  }

  /**
   * Asks for scopes in place of those that the server lists. Any that it demands are added.
   *
   * @param scopes the scopes
   * @return the changed settings
   */
  public Auth scopes(List<String> scopes) {
    return with("scopes", List.copyOf(scopes));
  }

  /**
   * Chooses where the browser returns to. The default is a free port on 127.0.0.1.
   *
   * @param uri an HTTPS or loopback URL
   * @return the changed settings
   */
  public Auth redirectUri(String uri) {
    return with("redirectUri", uri);
  }

  /**
   * Opens the system's browser when a login is needed.
   *
   * @param on false by default
   * @return the changed settings
   */
  public Auth browser(boolean on) {
    return with("browser", on);
  }

  /**
   * Keeps logins in a file, which processes can share, instead of in memory.
   *
   * @param file the file
   * @return the changed settings
   */
  public Auth file(Path file) {
    return with("file", Values.path(file));
  }

  /**
   * Sends the user to a login's URL in your own way.
   *
   * @param show returns the URL that the browser was redirected to, or null to have mcpdual wait
   *     for it on loopback
   * @return the changed settings
   */
  public Auth onAuthorize(Function<AuthorizationRequest, String> show) {
    Objects.requireNonNull(show);
    return with("onAuthorize", true)
        .answering(
            Topic.AUTHORIZE,
            question -> Values.object("redirect", show.apply(new AuthorizationRequest(question))));
  }

  /**
   * Keeps logins in your own store, instead of in memory.
   *
   * @param store the store
   * @return the changed settings
   */
  public Auth store(LoginStore store) {
    Objects.requireNonNull(store);
    return with("store", true)
        .answering(
            Topic.LOAD_LOGIN,
            question -> Values.object("value", store.load(question.string("key"))))
        .answering(
            Topic.SAVE_LOGIN,
            question -> {
              store.save(question.string("key"), question.optionalString("value"));
              return Map.of();
            });
  }

  private Auth with(String name, Object value) {
    return new Auth(Values.with(options, name, value), handlers);
  }

  private Auth answering(Topic topic, Request.Handler handler) {
    return new Auth(options, Values.with(handlers, topic, handler));
  }
}
