package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/**
 * Reads from a Confluent-compatible Schema Registry. An outage is waited out, so that it rejects no
 * message.
 */
public final class RegistryClient implements Registry {
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);
  private static final long MAX_DELAY_MS = 10_000;

  private final String base;
  private final Map<String, String> headers;
  private HttpClient http;

  /** Credentials in the URL go before those in {@code headers}. */
  public RegistryClient(String url, Map<String, String> headers) {
    URI address = URI.create(url);
    if (!url.matches("https?://.+") || address.getRawAuthority() == null)
      throw new IllegalArgumentException();
    String authority = address.getRawAuthority();
    int at = authority.lastIndexOf('@');
    this.base =
        address.getScheme()
            + "://"
            + authority.substring(at + 1)
            + address.getRawPath().replaceAll("/+$", "");
    this.headers = new HashMap<>(headers);
    this.headers.put("accept", "application/vnd.schemaregistry.v1+json, application/json");
    if (at >= 0) {
      String user =
          URLDecoder.decode(authority.substring(0, at).replace("+", "%2B"), StandardCharsets.UTF_8);
      this.headers.put("authorization", basic(user));
    }
  }

  public static String basic(String userAndPassword) {
    return "Basic "
        + Base64.getEncoder().encodeToString(userAndPassword.getBytes(StandardCharsets.UTF_8));
  }

  @Override
  public JsonNode get(String path) {
    try {
      for (long delayMs = 100; ; delayMs = Math.min(delayMs * 2, MAX_DELAY_MS)) {
        try {
          return attempt(path);
        } catch (javax.net.ssl.SSLHandshakeException error) {
          throw new IllegalStateException(
              "No TLS connection to the registry at " + base + " can be made", error);
        } catch (IOException outage) {
          LoggerFactory.getLogger(RegistryClient.class)
              .warn("The registry at {} fails ({}); trying again", base, outage.toString());
          Thread.sleep(delayMs / 2 + ThreadLocalRandom.current().nextLong(delayMs));
        }
      }
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(
          "Cancelled while waiting for the registry at " + base, cancelled);
    }
  }

  private JsonNode attempt(String path) throws IOException, InterruptedException {
    if (http == null) http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + path)).timeout(REQUEST_TIMEOUT);
    headers.forEach(request::header);
    HttpResponse<String> response =
        http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    int status = response.statusCode();
    if (status == 408 || status == 429 || status >= 500)
      throw new IOException("it answers " + status);
    JsonNode body = bodyOf(response.body());
    if (status == 200 && body.path("schema").isTextual()) return body;
    // Any server says 404 to a wrong path, and that must not reject a whole topic.
    if (status == 404 && body.path("error_code").asInt() > 404) return null;
    throw new IllegalStateException(
        "The registry at "
            + base
            + " answered "
            + status
            + " to GET "
            + path
            + ". "
            + (status == 401 || status == 403
                ? "Give it valid credentials."
                : "Check that --registry is its address."));
  }

  private static JsonNode bodyOf(String text) {
    try {
      return new ObjectMapper().readTree(text);
    } catch (IOException notJson) {
      return new ObjectMapper().missingNode();
    }
  }
}
