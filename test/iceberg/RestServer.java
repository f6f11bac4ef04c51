import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.Executors;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.signer.Aws4Signer;
import software.amazon.awssdk.auth.signer.params.Aws4SignerParams;
import software.amazon.awssdk.http.SdkHttpFullRequest;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.regions.Region;

/**
 * Iceberg's own REST handlers on loopback. The arguments are the catalog's properties, and it
 * answers each line of input with its port, in base64.
 */
public class RestServer {
  private static final JdbcCatalog CATALOG = new JdbcCatalog();
  private static final Map<String, String> FOR_CLIENTS = new HashMap<>();
  private static ObjectMapper json;

  public static void main(String[] args) throws Exception {
    Map<String, String> properties = new HashMap<>();
    for (String pair : args) properties.put(pair.split("=")[0], pair.split("=", 2)[1]);
    CATALOG.initialize("test", properties);
    FOR_CLIENTS.putAll(properties);
    FOR_CLIENTS.keySet().removeIf(key -> !key.matches("(s3|client)\\..*|io-impl"));
    var mapper =
        Class.forName("org.apache.iceberg.rest.RESTObjectMapper").getDeclaredMethod("mapper");
    mapper.setAccessible(true);
    json = (ObjectMapper) mapper.invoke(null);

    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/v1/", RestServer::serve);
    server.start();
    byte[] port = String.valueOf(server.getAddress().getPort()).getBytes();
    for (var input = new Scanner(System.in); input.hasNextLine(); input.nextLine())
      System.out.println(Base64.getEncoder().encodeToString(port));
    System.exit(0);
  }

  private static void serve(HttpExchange exchange) throws IOException {
    int status = 200;
    Object answer;
    try {
      answer = answer(exchange);
    } catch (RuntimeException error) {
      status = statusOf(error);
      answer =
          ErrorResponse.builder()
              .responseCode(status)
              .withType(error.getClass().getSimpleName())
              .withMessage(error.getMessage())
              .build();
    }
    byte[] body = json.writeValueAsBytes(answer);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  private static int statusOf(RuntimeException error) {
    if (error instanceof SecurityException) return 403;
    if (error instanceof NoSuchTableException || error instanceof NoSuchNamespaceException)
      return 404;
    if (error instanceof AlreadyExistsException || error instanceof CommitFailedException)
      return 409;
    return error instanceof IllegalArgumentException || error instanceof ValidationException
        ? 400
        : 500;
  }

  /** Signs the request again with AWS's Java SDK and the store's keys. */
  @SuppressWarnings("deprecation")
  private static void verifySignature(HttpExchange exchange, byte[] body) {
    var headers = exchange.getRequestHeaders();
    String given = headers.getFirst("Authorization");
    var request =
        SdkHttpFullRequest.builder()
            .method(SdkHttpMethod.fromValue(exchange.getRequestMethod()))
            .uri(URI.create("http://" + headers.getFirst("Host") + exchange.getRequestURI()))
            .contentStreamProvider(() -> new ByteArrayInputStream(body));
    for (String name : given.split("SignedHeaders=")[1].split(",")[0].split(";"))
      request.putHeader(name, headers.getFirst(name));
    var signedAt =
        DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssX")
            .parse(headers.getFirst("X-Amz-Date"), Instant::from);
    var parameters =
        Aws4SignerParams.builder()
            .awsCredentials(
                AwsBasicCredentials.create(
                    FOR_CLIENTS.get("s3.access-key-id"), FOR_CLIENTS.get("s3.secret-access-key")))
            .signingName(given.split("/")[3])
            .signingRegion(Region.of(FOR_CLIENTS.get("client.region")))
            .signingClockOverride(Clock.fixed(signedAt, ZoneOffset.UTC))
            .build();
    var signed = Aws4Signer.create().sign(request.build(), parameters);
    if (!given.equals(signed.firstMatchingHeader("Authorization").orElseThrow()))
      throw new SecurityException("the signature does not match");
  }

  private static Object answer(HttpExchange exchange) throws IOException {
    String[] path = exchange.getRequestURI().getPath().substring("/v1/".length()).split("/");
    boolean isPost = exchange.getRequestMethod().equals("POST");
    byte[] body = exchange.getRequestBody().readAllBytes();
    if (exchange.getRequestHeaders().containsKey("X-Amz-Date")) verifySignature(exchange, body);
    if (path[0].equals("config")) return ConfigResponse.builder().withDefaults(FOR_CLIENTS).build();
    if (path.length == 1)
      return CatalogHandlers.createNamespace(
          CATALOG, json.readValue(body, CreateNamespaceRequest.class));
    Namespace namespace = Namespace.of(path[1]);
    if (path.length == 2) return CatalogHandlers.loadNamespace(CATALOG, namespace);
    if (path.length == 3)
      return isPost
          ? CatalogHandlers.createTable(
              CATALOG, namespace, json.readValue(body, CreateTableRequest.class))
          : CatalogHandlers.listTables(CATALOG, namespace);
    TableIdentifier table = TableIdentifier.of(namespace, path[3]);
    return isPost && path.length == 4
        ? CatalogHandlers.updateTable(
            CATALOG, table, json.readValue(body, UpdateTableRequest.class))
        : CatalogHandlers.loadTable(CATALOG, table);
  }
}
