package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.slf4j.LoggerFactory;

/**
 * Reads from a Confluent-compatible Schema Registry. The client retries through an outage, so that
 * no message is rejected for one. A look-up returns null for a schema that the registry lacks.
 */
public final class RegistryClient {
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);
  private static final long MAX_DELAY_MS = 10_000;
  private static final String OWN_API = "/apis/registry/v2/";
  private static final Pattern APICURIO_API = Pattern.compile("/apis/(registry|ccompat)/v(\\d+)$");
  private static final Pattern PROTOBUF_START =
      Pattern.compile(
          "\\s*(?://.*\\s*|/\\*(?s:.*?)\\*/\\s*)*+(?:syntax|edition|package|import|option|message|enum)\\b");
  private static final String BY_GUID = "/schemas/guids/";

  /** {@code base} holds no credentials, so it is safe to show in a message. */
  private record Endpoint(String base, Map<String, String> headers) {}

  private final List<Endpoint> endpoints;
  private final Map<String, JsonNode> versions = new HashMap<>();
  private int current;
  private String apicurioIds;
  private HttpClient http;

  /**
   * {@code urls} is one address, or several separated by commas. Credentials in an address override
   * those in {@code headers}.
   */
  public RegistryClient(String urls, Map<String, String> headers) {
    endpoints =
        Stream.of(urls.split("\\s*,\\s*(?=https?:)")).map(url -> endpoint(url, headers)).toList();
  }

  private static Endpoint endpoint(String url, Map<String, String> given) {
    URI address = URI.create(url);
    if (!url.matches("https?://.+") || address.getRawAuthority() == null)
      throw new IllegalArgumentException();
    String authority = address.getRawAuthority();
    int at = authority.lastIndexOf('@');
    Map<String, String> headers = new HashMap<>(given);
    headers.put("accept", "application/vnd.schemaregistry.v1+json, application/json, */*");
    if (at >= 0) {
      String user =
          URLDecoder.decode(authority.substring(0, at).replace("+", "%2B"), StandardCharsets.UTF_8);
      headers.put("authorization", basic(user));
    }
    String path = address.getRawPath().replaceAll("/+$", "");
    return new Endpoint(address.getScheme() + "://" + authority.substring(at + 1) + path, headers);
  }

  public static String basic(String userAndPassword) {
    return "Basic "
        + Base64.getEncoder().encodeToString(userAndPassword.getBytes(StandardCharsets.UTF_8));
  }

  /** Says which kind of id Apicurio's serializers put before a body: globalId or contentId. */
  public RegistryClient withApicurioIds(String kind) {
    apicurioIds = kind;
    return this;
  }

  /** Confluent leaves the type out for Avro, and Apicurio for any language. */
  static String schemaTypeOf(String schema) {
    if (PROTOBUF_START.matcher(schema).lookingAt()) return "PROTOBUF";
    JsonNode json = bodyOf(schema);
    boolean describesJson = Stream.of("$schema", "oneOf", "properties").anyMatch(json::has);
    return json.path("type").asText().equals("object") || (!json.has("type") && describesJson)
        ? "JSON"
        : "AVRO";
  }

  /** Returns a schema from Apicurio's own API, in the form that Confluent's has. */
  JsonNode inApicurio(String path) {
    JsonNode text = get(OWN_API + path);
    if (text == null) return null;
    ObjectNode schema = JsonNodeFactory.instance.objectNode().put("schema", text.asText());
    ArrayNode references = schema.putArray("references");
    for (JsonNode each :
        bodyOf(get(OWN_API + path.replaceFirst("/$", "") + "/references").asText())) {
      String artifact = each.path("artifactId").asText();
      String at =
          "groups/%s/artifacts/%s/versions/%s"
              .formatted(
                  encoded(each.path("groupId").asText("default")),
                  encoded(artifact),
                  encoded(each.path("version").asText()));
      references
          .addObject()
          .put("name", each.path("name").asText())
          .put("subject", artifact)
          .put("path", at);
    }
    return schema;
  }

  private static String encoded(String name) {
    return URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
  }

  /** {@code id} is as {@link Frame} gives it. */
  JsonNode byId(Object id) {
    Matcher api = APICURIO_API.matcher(endpoints.get(0).base);
    boolean isApicurio = api.find();
    boolean isOwnApi = isApicurio && api.group(1).equals("registry");
    boolean isPrefixed = id instanceof Integer && isApicurio && (isOwnApi || apicurioIds != null);
    String[] parts = (isPrefixed ? "id:" + id : id.toString()).split(":");
    if (parts.length > 1) {
      if (!isApicurio || parts[0].equals("glue") || !parts[1].matches("[1-9]\\d*")) return null;
      String prefixed = isOwnApi && !api.group(2).equals("2") ? "contentId" : "globalId";
      String kind =
          parts[0].equals("id") ? Objects.requireNonNullElse(apicurioIds, prefixed) : parts[0];
      return inApicurio(
          kind.equalsIgnoreCase("globalId")
              ? "ids/globalIds/" + parts[1]
              : "ids/contentIds/" + parts[1] + "/");
    }
    if (isOwnApi) return null;
    return get((id instanceof UUID ? BY_GUID : "/schemas/ids/") + id);
  }

  /** A negative version is the latest. */
  JsonNode byVersion(String subject, int version) {
    String path = "/subjects/" + encoded(subject) + "/versions/";
    return version < 0
        ? get(path + "latest")
        : versions.computeIfAbsent(path + version + "?deleted=true", this::get);
  }

  private JsonNode get(String path) {
    long delayMs = 100;
    try {
      for (int failures = 1; ; failures++, current = (current + 1) % endpoints.size()) {
        Endpoint endpoint = endpoints.get(current);
        try {
          return attempt(endpoint, path);
        } catch (SSLHandshakeException error) {
          throw new IllegalStateException(
              "No TLS connection to the registry at " + endpoint.base + " can be made", error);
        } catch (IOException outage) {
          LoggerFactory.getLogger(RegistryClient.class)
              .warn(
                  "The registry at {} fails ({}); trying again", endpoint.base, outage.toString());
        }
        if (failures % endpoints.size() != 0) continue;
        Thread.sleep(delayMs / 2 + ThreadLocalRandom.current().nextLong(delayMs));
        delayMs = Math.min(delayMs * 2, MAX_DELAY_MS);
      }
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Cancelled while waiting for the registry", cancelled);
    }
  }

  private JsonNode attempt(Endpoint endpoint, String path)
      throws IOException, InterruptedException {
    if (http == null) http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    boolean isOwnApi = path.startsWith(OWN_API);
    String base = isOwnApi ? APICURIO_API.matcher(endpoint.base).replaceFirst("") : endpoint.base;
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + path)).timeout(REQUEST_TIMEOUT);
    endpoint.headers.forEach(request::header);
    HttpResponse<String> response =
        http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    int status = response.statusCode();
    if (status == 408 || status == 429 || status >= 500)
      throw new IOException("it answers " + status);
    JsonNode body = bodyOf(response.body());
    if (status == 200 && isOwnApi) return TextNode.valueOf(response.body());
    if (status == 404 && body.path("name").asText().matches("(Artifact|Content|Version)NotFound.*"))
      return null;
    if (status == 200 && body.path("schema").isTextual()) return body;
    // Any server says 404 to a wrong path, and that must not reject a whole topic.
    if (status == 404 && body.path("error_code").asInt() > 404) return null;
    if (status == 404 && path.startsWith(BY_GUID)) {
      // An older registry has no such path, and one stray message must not stop the job.
      // Asking for an id instead throws if the server is no registry at all.
      byId(Integer.MAX_VALUE);
      return null;
    }
    String help =
        status == 401 || status == 403
            ? "Give it valid credentials."
            : "Check that --registry is its address.";
    throw new IllegalStateException(
        "The registry at %s answered %d to GET %s. %s"
            .formatted(endpoint.base, status, path, help));
  }

  private static JsonNode bodyOf(String text) {
    try {
      return new ObjectMapper().readTree(text);
    } catch (IOException notJson) {
      return new ObjectMapper().missingNode();
    }
  }
}
