package eventfold.job;

import eventfold.decode.RegistryClient;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import org.apache.flink.util.TimeUtils;

/** The job's arguments. They hold secrets, so they are never printed. */
public final class Settings implements Serializable {
  private static final long serialVersionUID = 1;

  private static final List<String> FLAGS =
      List.of(
          "--brokers",
          "--registry",
          "--kafka-config",
          "--warehouse",
          "--catalog",
          "--namespace",
          "--catalog-token",
          "--catalog-credential",
          "--catalog-oauth-url",
          "--catalog-oauth-scope",
          "--catalog-sigv4",
          "--iceberg",
          "--parallelism",
          "--checkpoint-interval",
          "--checkpoint-pause",
          "--bounded");

  private final Map<String, String> given = new HashMap<>();
  final Properties kafka = new Properties();

  /** Iceberg's own catalog and S3 properties. */
  final Map<String, String> iceberg = new HashMap<>();

  public Settings(String... args) {
    Deque<String> rest = new ArrayDeque<>(List.of(args));
    while (!rest.isEmpty()) {
      String[] parts = rest.pop().split("=", 2);
      String flag = parts[0];
      if (!FLAGS.contains(flag)) {
        String what =
            flag.startsWith("-")
                ? flag + " is not an argument of this job"
                : "A value follows no flag";
        throw new UserError(what + ". The job takes " + String.join(", ", FLAGS) + ".");
      }
      String value = parts.length > 1 ? parts[1] : flag.equals("--bounded") ? "true" : rest.poll();
      if (value == null || value.isEmpty() || value.startsWith("--"))
        throw new UserError(flag + " needs a value.");
      if (flag.equals("--iceberg")) addIcebergProperty(value);
      else given.put(flag, value);
    }
    if (get("--kafka-config") != null) readKafkaConfig(Path.of(get("--kafka-config")));
    if (get("--brokers") != null) kafka.setProperty("bootstrap.servers", get("--brokers"));
    if (!kafka.containsKey("bootstrap.servers"))
      throw new UserError("Give --brokers host:port,host:port.");
    if (!List.of("glue", "s3tables").contains(given.getOrDefault("--catalog-sigv4", "glue")))
      throw new UserError("Give --catalog-sigv4 glue or s3tables.");
    if (get("--warehouse") == null && get("--catalog") == null) {
      throw new UserError(
          "Give the --warehouse or the --catalog that eventfold handover was given.");
    }
  }

  private void addIcebergProperty(String pair) {
    String[] parts = pair.split("=", 2);
    if (parts.length < 2)
      throw new UserError(
          "Write --iceberg as name=value, such as s3.endpoint=http://127.0.0.1:9000.");
    iceberg.put(parts[0], parts[1]);
  }

  private void readKafkaConfig(Path file) {
    try {
      kafka.load(new java.io.StringReader(Files.readString(file).replaceFirst("^\uFEFF", "")));
    } catch (IOException | IllegalArgumentException error) {
      throw new UserError("Cannot read --kafka-config " + file + " as UTF-8 properties: " + error);
    }
  }

  /** Returns null if the flag was not given. */
  String get(String flag) {
    return given.get(flag);
  }

  boolean isBounded() {
    return Boolean.parseBoolean(get("--bounded"));
  }

  Optional<Integer> parallelism() {
    String text = get("--parallelism");
    if (text != null && !text.matches("[1-9]\\d{0,3}"))
      throw new UserError("Give --parallelism a number from 1 to 9999.");
    return Optional.ofNullable(text).map(Integer::valueOf);
  }

  Optional<Duration> duration(String flag) {
    try {
      return Optional.ofNullable(get(flag)).map(TimeUtils::parseDuration);
    } catch (IllegalArgumentException error) {
      throw new UserError("Give " + flag + " a time such as 30s or 2min.");
    }
  }

  private String registryProperty(String key) {
    String value = kafka.getProperty("schema.registry." + key, kafka.getProperty(key));
    return value == null ? null : value.trim();
  }

  /** Returns a new client, or null if no registry was given. */
  RegistryClient registry() {
    String url = given.getOrDefault("--registry", kafka.getProperty("schema.registry.url"));
    if (url == null) url = kafka.getProperty("apicurio.registry.url");
    if (url == null) return null;
    if (kafka.stringPropertyNames().stream()
        .anyMatch(key -> key.startsWith("schema.registry.ssl."))) {
      throw new UserError(
          "The job reaches the registry with the JVM's own certificates. Remove"
              + " schema.registry.ssl.* from --kafka-config, and set javax.net.ssl.* in"
              + " env.java.opts.all.");
    }
    Map<String, String> headers = new HashMap<>();
    headers.put("target-sr-cluster", registryProperty("bearer.auth.logical.cluster"));
    headers.put("confluent-identity-pool-id", registryProperty("bearer.auth.identity.pool.id"));
    String user = registryProperty("basic.auth.user.info");
    String token = registryProperty("bearer.auth.token");
    headers.put(
        "authorization",
        user != null ? RegistryClient.basic(user) : token != null ? "Bearer " + token : null);
    headers.values().removeIf(Objects::isNull);
    try {
      return new RegistryClient(url.trim(), headers)
          .withApicurioIds(kafka.getProperty("apicurio.registry.use-id"));
    } catch (IllegalArgumentException error) {
      throw new UserError(
          "--registry is not an HTTP address. Write it like http://localhost:8081.");
    }
  }
}
