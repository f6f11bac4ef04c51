package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import eventfold.sql.Rejection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/**
 * A cache of writers' schemas by id or GUID. Each is an Avro Schema, a JsonWriterSchema or a
 * ProtoFile.
 */
public final class WriterSchemas {
  /**
   * How long a missing schema is remembered. A message can arrive before its schema has reached
   * this replica of the registry.
   */
  private static final long MISS_KEPT_NANOS = 10_000_000_000L;

  private static final int MAX_MISSES = 10_000;
  private static final int MAX_REFERENCES = 10_000;

  private static final Pattern CONTEXT = Pattern.compile("^:\\.[^:]*:");
  private static final Pattern BUILT_IN_PACKAGE =
      Pattern.compile("(?:google\\.protobuf|google\\.type|confluent\\.type)\\.");

  private record Miss(Rejection rejection, long atNanos) {}

  private record Reference(String name, String text) {}

  private final RegistryClient registry;
  private final List<String> builtInProtos;
  private final Map<Object, Object> schemas = new HashMap<>();
  private final Map<Object, String> archived = new HashMap<>();
  private final Map<Object, Miss> misses = new HashMap<>();

  /** {@code registry} is null where none was given. */
  public WriterSchemas(RegistryClient registry, Plan plan) {
    this.registry = registry;
    this.builtInProtos = plan.builtInProtos();
  }

  /** {@code id} is as {@link Frame} gives it. */
  Object get(Object id) {
    Object schema = schemas.get(id);
    if (schema != null) return schema;
    if (registry == null) {
      throw new Rejection(
          "unknown_schema", "the message names schema " + id + ", but no --registry was given");
    }
    Miss miss = misses.get(id);
    if (miss != null && System.nanoTime() - miss.atNanos < MISS_KEPT_NANOS) throw miss.rejection;
    try {
      schemas.put(id, schema = load(id));
      return schema;
    } catch (Rejection rejection) {
      if (misses.size() >= MAX_MISSES) misses.clear();
      misses.put(id, new Miss(rejection, System.nanoTime()));
      throw rejection;
    }
  }

  /** Returns the schema as an archive keeps it, or null if there is no id or no such schema. */
  String archived(Object id) {
    if (id == null || registry == null || Frame.isFingerprint(id)) return null;
    try {
      get(id);
    } catch (Rejection unknown) {
      return null;
    }
    return archived.get(id);
  }

  /** These fields are part of the warehouse's format. */
  private static String archivedText(
      Object id, String type, String text, List<Reference> references) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    if (id instanceof Integer number) json.put("id", number);
    else json.put("id", id.toString());
    ArrayNode list = json.put("schemaType", type).put("schema", text).putArray("references");
    for (Reference each : references)
      list.addObject().put("name", each.name).put("schema", each.text);
    return json.toString();
  }

  private Object load(Object id) {
    boolean mayExist = !(id instanceof Integer number && number <= 0);
    JsonNode registered = mayExist ? registry.byId(id) : null;
    if (registered == null)
      throw new Rejection("unknown_schema", "the registry has no schema " + id);
    List<Reference> references = new ArrayList<>();
    addReferences(id, registered, new HashSet<>(), references);
    if (!registered.path("ruleSet").path("encodingRules").isEmpty()) {
      throw unusable(id, "its rules transform or encrypt the whole body");
    }
    String text = registered.get("schema").asText();
    String type = registered.path("schemaType").asText(RegistryClient.schemaTypeOf(text));
    try {
      Object schema = parse(type, text, references);
      archived.put(id, archivedText(id, type, text, references));
      return schema;
    } catch (IOException | RuntimeException error) {
      throw unusable(id, error.getMessage());
    }
  }

  private static Rejection unusable(Object id, String why) {
    return new Rejection("unknown_schema", "schema " + id + " cannot be used: " + why);
  }

  /**
   * Adds the schema's references to {@code found}, at any depth, each after those that it needs.
   */
  private void addReferences(
      Object id, JsonNode schema, Set<JsonNode> seen, List<Reference> found) {
    for (JsonNode reference : schema.path("references")) {
      if (!seen.add(reference)) continue;
      if (seen.size() > MAX_REFERENCES)
        throw unusable(id, "it has over " + MAX_REFERENCES + " references");
      String subject = reference.path("subject").asText();
      // A subject that names no context is in that of the schema which refers to it.
      if (contextOf(subject).isEmpty())
        subject = contextOf(schema.path("subject").asText()) + subject;
      int version = reference.path("version").asInt();
      JsonNode referenced =
          reference.has("path")
              ? registry.inApicurio(reference.get("path").asText())
              : registry.byVersion(subject, version);
      if (referenced == null) {
        throw unusable(
            id,
            "the registry lacks version %d of %s, which it refers to".formatted(version, subject));
      }
      addReferences(id, referenced, seen, found);
      found.add(new Reference(reference.path("name").asText(), referenced.get("schema").asText()));
    }
  }

  private static String contextOf(String subject) {
    Matcher context = CONTEXT.matcher(subject);
    return context.find() ? context.group() : "";
  }

  private Object parse(String type, String text, List<Reference> references) throws IOException {
    Map<String, String> texts = new LinkedHashMap<>();
    for (Reference each : references) texts.put(each.name, each.text);
    return switch (type) {
      case "AVRO" -> parseAvro(text, references.stream().map(Reference::text).toList());
      case "JSON" -> JsonWriterSchema.parse(text, texts);
      case "PROTOBUF" -> parseProto(text, texts.values());
      default ->
          throw new IllegalArgumentException("its type " + type + " is not AVRO, JSON or PROTOBUF");
    };
  }

  /** Parses each text with its own parser, since a later text may define a name again. */
  static Schema parseAvro(String text, List<String> references) {
    Map<String, Schema> known = new HashMap<>();
    Schema last = null;
    for (String each : Stream.concat(references.stream(), Stream.of(text)).toList()) {
      Schema.Parser parser = avroParser();
      try {
        last = parser.parse(each);
      } catch (RuntimeException needsOthers) {
        parser = avroParser().addTypes(known.values());
        last = parser.parse(each);
      }
      known.putAll(parser.getTypes());
    }
    return last;
  }

  private static Schema.Parser avroParser() {
    return new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
  }

  ProtoFile parseProto(String text, Collection<String> imports) {
    List<ProtoFile> builtIn = builtInProtos.stream().map(ProtoFile::new).toList();
    List<ProtoFile> files =
        Stream.concat(Stream.of(text), imports.stream()).map(ProtoFile::new).toList();
    for (ProtoFile file : Stream.concat(builtIn.stream(), files.stream()).toList()) {
      file.link(
          name ->
              Stream.of(
                      BUILT_IN_PACKAGE.matcher(name).lookingAt() ? builtIn : List.<ProtoFile>of(),
                      List.of(file),
                      files)
                  .flatMap(List::stream)
                  .map(each -> each.defined.get(name))
                  .filter(Objects::nonNull)
                  .findFirst()
                  .orElse(null));
    }
    return files.get(0);
  }
}
