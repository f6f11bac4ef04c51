package eventfold.job;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;

/** Loads a table from a folder, S3 or a REST catalog. Only eventfold handover creates tables. */
final class WarehouseLoader implements TableLoader {
  private static final long serialVersionUID = 1;

  private static final Map<String, String> CATALOG_FLAGS =
      Map.of(
          "--catalog", "uri",
          "--warehouse", "warehouse",
          "--catalog-token", "token",
          "--catalog-credential", "credential",
          "--catalog-oauth-url", "oauth2-server-uri",
          "--catalog-oauth-scope", "scope",
          "--catalog-sigv4", "rest.signing-name");

  private static final Pattern AWS_REGION =
      Pattern.compile("\\.([a-z]{2}(?:-[a-z]+)+-\\d+)\\.(?:vpce\\.)?(?:amazonaws\\.com|api\\.aws)");

  private final Settings settings;
  private final String name;
  private transient Closeable opened;

  WarehouseLoader(Settings settings, String name) {
    this.settings = settings;
    this.name = name;
  }

  /** A store with its own endpoint is addressed in path style, as eventfold does. */
  private Map<String, String> s3Properties() {
    Map<String, String> properties = new HashMap<>(settings.iceberg);
    // The default factory needs the clients of Glue, DynamoDB and KMS too.
    properties.putIfAbsent(
        "s3.client-factory-impl", "org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory");
    for (String variable : List.of("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")) {
      properties.computeIfAbsent("s3.endpoint", key -> System.getenv(variable));
    }
    if (properties.containsKey("s3.endpoint")) {
      properties.putIfAbsent("s3.path-style-access", "true");
      properties.putIfAbsent(
          "client.region", System.getenv().getOrDefault("AWS_REGION", "us-east-1"));
    }
    return properties;
  }

  @Override
  public void open() {
    if (settings.get("--catalog") != null) {
      Map<String, String> properties = s3Properties();
      properties.putIfAbsent("io-impl", S3FileIO.class.getName());
      CATALOG_FLAGS.forEach(
          (flag, key) -> properties.computeIfAbsent(key, absent -> settings.get(flag)));
      if (settings.get("--catalog-sigv4") != null) signWithAws(properties);
      RESTCatalog catalog = new RESTCatalog();
      catalog.initialize("eventfold", properties);
      opened = catalog;
    } else if (settings.get("--warehouse").startsWith("s3://")) {
      S3FileIO io = new S3FileIO();
      io.initialize(s3Properties());
      opened = io;
    } else {
      opened = new LocalFiles();
    }
  }

  /** The region in the catalog's address goes before the environment's, as for eventfold run. */
  private static void signWithAws(Map<String, String> properties) {
    properties.putIfAbsent("rest.auth.type", "sigv4");
    properties.putIfAbsent("rest.auth.sigv4.delegate-auth-type", "none");
    Matcher region = AWS_REGION.matcher(properties.get("uri"));
    if (region.find()) properties.putIfAbsent("rest.signing-region", region.group(1));
  }

  @Override
  public boolean isOpen() {
    return opened != null;
  }

  @Override
  public Table loadTable() {
    Table table = findTable();
    if (table != null) return table;
    throw new UserError(
        "The warehouse has no table %s. Run eventfold handover with the same warehouse first.",
        name);
  }

  /** Returns null if there is no such table. */
  Table findTable() {
    if (!isOpen()) open();
    TableOperations table =
        opened instanceof RESTCatalog catalog ? inCatalog(catalog) : inFolder((FileIO) opened);
    return table == null ? null : new BaseTable(new FencedOperations(name, table), name);
  }

  private TableOperations inCatalog(RESTCatalog catalog) {
    String[] levels =
        Objects.requireNonNullElse(settings.get("--namespace"), "eventfold").split("\\.");
    try {
      return ((HasTableOperations)
              catalog.loadTable(TableIdentifier.of(Namespace.of(levels), name)))
          .operations();
    } catch (NoSuchTableException absent) {
      return null;
    }
  }

  private TableOperations inFolder(FileIO io) {
    String warehouse = settings.get("--warehouse").replaceAll("/+$", "");
    if (io instanceof LocalFiles && !Path.of(warehouse).isAbsolute()) {
      throw new UserError(
          "Give --warehouse as an absolute path, which every machine has, or as s3://bucket/path.");
    }
    String root =
        (io instanceof LocalFiles ? "file://" + Path.of(warehouse).normalize() : warehouse)
            + "/"
            + name;
    TableOperations table = new FolderOperations(root, io);
    if (table.current() == null) return null;
    String made = table.current().location();
    // Iceberg's library would write where the table was made, and so into the original of a copy.
    if (!made.equals(root)) {
      throw new UserError(
          "Table %s was made at %s, and Flink can write to it only there, not at %s."
              + " Give that --warehouse, or move the table back.",
          name, made, root);
    }
    return table;
  }

  @Override
  public WarehouseLoader clone() {
    return new WarehouseLoader(settings, name);
  }

  @Override
  public void close() throws IOException {
    if (opened != null) opened.close();
    opened = null;
  }
}
