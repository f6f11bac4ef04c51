package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A bare body names no schema, so it is taken to be written with the project's current one. */
final class BareWriters {
  /** Null unless KEY names a schema file. */
  final Object key;

  /** By event type, or under null if one serves all. */
  private final Map<String, Object> writers = new HashMap<>();

  BareWriters(JsonNode bare, WriterSchemas schemas) {
    for (JsonNode root : bare.path("roots"))
      writers.put(root.path("type").textValue(), writerOf(root, schemas));
    key = bare.has("key") ? writerOf(bare.get("key"), schemas) : null;
  }

  private static Object writerOf(JsonNode root, WriterSchemas schemas) {
    if (root.has("avro")) return WriterSchemas.parseAvro(root.get("avro").toString(), List.of());
    return schemas
        .parseProto(root.get("proto").asText(), Plan.texts(root.get("imports")))
        .defined
        .get(root.get("fullName").asText());
  }

  Object of(Plan.EventType type) {
    Object writer = writers.getOrDefault(null, type == null ? null : writers.get(type.name()));
    if (writer != null) return writer;
    throw TypeNames.unknown(
        "no schema describes a bare body of type " + (type == null ? "undefined" : type.name()));
  }
}
