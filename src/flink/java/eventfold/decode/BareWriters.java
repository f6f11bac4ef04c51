package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import eventfold.sql.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The project's schemas for reading bare bodies, which do not name their writer's schema. */
final class BareWriters {
  /** Null unless KEY names a schema file. */
  final BareVersions key;

  /** Keyed by event type, or by null if one schema serves all types. */
  private final Map<String, BareVersions> writers = new HashMap<>();

  BareWriters(JsonNode bare, WriterSchemas schemas) {
    for (JsonNode root : bare.path("roots"))
      writers.put(root.path("type").textValue(), versionsOf(root, schemas));
    key = bare.has("key") ? versionsOf(bare.get("key"), schemas) : null;
  }

  static BareVersions versionsOf(JsonNode root, WriterSchemas schemas) {
    return new BareVersions(
        Type.each(
            root.get("versions"),
            version ->
                new BareVersions.Version(
                    version.path("label").asText(),
                    writerOf(version, schemas),
                    Plan.texts(version.path("replaces")))));
  }

  private static Object writerOf(JsonNode root, WriterSchemas schemas) {
    if (root.has("avro")) return WriterSchemas.parseAvro(root.get("avro").toString(), List.of());
    return schemas
        .parseProto(root.get("proto").asText(), Plan.texts(root.get("imports")))
        .defined
        .get(root.get("fullName").asText());
  }

  /** Returns null for a type that has no schema here. */
  BareVersions named(String type) {
    return writers.get(type);
  }

  BareVersions of(Plan.EventType type) {
    var versions = writers.getOrDefault(null, type == null ? null : writers.get(type.name()));
    if (versions != null) return versions;
    throw TypeNames.unknown(
        "no schema describes a bare body of " + (type == null ? "unknown type" : type.name()));
  }
}
