package eventfold.decode;

import eventfold.decode.Plan.EventType;
import eventfold.sql.Rejection;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Reads the fields that a mapping needs from one event's JSON. */
final class JsonEvents {
  private static final int MAX_ENVELOPE_DEPTH = 3;

  private JsonEvents() {}

  static Function<Map<?, ?>, Object[]> reader(List<Field> fields, EventType type) {
    JsonEncoding encoding = type.encoding();
    boolean isAvro = encoding != null && encoding.isAvro();
    JsonDialect dialect =
        encoding == null
            ? JsonDialect.PLAIN
            : isAvro ? JsonAvroDialect.ofEvent(encoding) : JsonProtoDialect.ofEvent(encoding);
    var read = new JsonReaders(isAvro).value(Type.struct(fields), false, "", dialect);
    boolean readsAny = fields.stream().anyMatch(field -> field.type() != null);
    Set<String> names = new HashSet<>();
    for (List<String> own : type.fieldNames().values())
      for (String name : own) names.add(Names.lower(name));
    return body -> {
      if (readsAny) refuseEnvelope(body, names, type);
      return (Object[]) read.apply(body);
    };
  }

  private static boolean hasAnyField(Map<?, ?> object, Set<String> names) {
    return object.keySet().stream()
        .anyMatch(key -> names.contains(Names.lower((String) key)) && object.get(key) != null);
  }

  /** An event inside an envelope, such as Kafka Connect's, would give a row of NULLs. */
  private static void refuseEnvelope(Map<?, ?> body, Set<String> names, EventType type) {
    String path =
        hasAnyField(body, names) ? null : nestedEventPath(body, names, MAX_ENVELOPE_DEPTH);
    if (path == null) return;
    Mismatch.of(
        "",
        "has none of the fields of %s, but %s has some; give the source PAYLOAD %s"
            .formatted(type.name(), path, path));
  }

  /**
   * Returns the path of an object with one of the fields, at most {@code depth} levels down, or
   * null.
   */
  private static String nestedEventPath(Map<?, ?> outer, Set<String> names, int depth) {
    String path = null;
    // The last match wins, since Connect's "payload" follows its "schema".
    for (var member : outer.entrySet()) {
      Map<?, ?> inner = objectIn(member.getValue());
      if (hasAnyField(inner, names)) {
        path = (String) member.getKey();
      } else if (depth > 1) {
        String deeper = nestedEventPath(inner, names, depth - 1);
        if (deeper != null) path = member.getKey() + "." + deeper;
      }
    }
    return path;
  }

  /** Returns the object that a member is, begins with as an array, or holds as JSON text. */
  private static Map<?, ?> objectIn(Object member) {
    Object inner = member instanceof List<?> items && !items.isEmpty() ? items.get(0) : member;
    if (member instanceof String text && text.stripLeading().startsWith("{")) {
      try {
        inner = new JsonDocument(text).root;
      } catch (Rejection notJson) {
        return Map.of();
      }
    }
    return inner instanceof Map<?, ?> object ? object : Map.of();
  }
}
