package eventfold.decode;

import eventfold.decode.Part.Kind;
import eventfold.decode.ProtoType.Presence;
import eventfold.sql.Rejection;
import eventfold.sql.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.avro.Schema;

/** Finds what an envelope of any format has at one path. */
final class PartFinder {
  static final int MAX_EVENTS = 100_000;
  private static final List<Type.Field> ANY_FIELDS =
      List.of(
          new Type.Field("type_url", Type.of(Type.Kind.STRING), false, 0),
          new Type.Field("value", Type.of(Type.Kind.BYTES), false, 0));

  private final List<String> path;
  private final AvroJson avroJson = new AvroJson();

  /** By the steps that led to a message, which may be recursive. */
  private final List<Map<ProtoType, BiConsumer<ProtoCursor, List<Part>>>> protoFinders =
      new ArrayList<>();

  PartFinder(List<String> path) {
    this.path = path;
    for (int steps = 0; steps <= path.size(); steps++) protoFinders.add(new IdentityHashMap<>());
  }

  static Rejection tooMany() {
    return new Rejection("too_large", "there are more than the limit of " + MAX_EVENTS + " events");
  }

  private static void add(List<Part> parts, Part part) {
    // Beside the events, there is a mark for each list.
    if (parts.size() > 2 * MAX_EVENTS) throw tooMany();
    parts.add(part);
  }

  /** {@code writer} is an Avro Schema, a ProtoType or BareVersions. */
  List<Part> inBinary(Object writer, byte[] bytes, int start) {
    if (writer instanceof BareVersions versions)
      return versions.agreedResult("body", bytes, version -> inBinary(version, bytes, 0));
    List<Part> parts = new ArrayList<>();
    if (writer instanceof ProtoType message)
      inProto(new ProtoCursor(bytes, start), message, 0, parts);
    else {
      AvroCursor cursor = new AvroCursor().open(bytes, start);
      inAvro(cursor, (Schema) writer, 0, parts);
      cursor.finish();
    }
    return parts;
  }

  /** {@code depth} counts the levels around the value. */
  List<Part> inJson(Object json, int steps, int depth) {
    List<Part> parts = new ArrayList<>();
    inJson(json, null, steps, depth, parts);
    return parts;
  }

  private void inJson(Object json, Object schema, int steps, int depth, List<Part> parts) {
    if (depth > Mismatch.MAX_DEPTH) throw Mismatch.tooDeep();
    if (json == JsonDocument.NULL) add(parts, Part.none("null", steps));
    else if (json instanceof String) add(parts, new Part(Kind.STRING, steps, json, null));
    else if (json instanceof List<?> items) {
      add(parts, Part.LIST);
      Object inner = ConnectTypes.schemaInside(schema, json, 0);
      for (Object item : items) inJson(item, inner, steps, depth + 1, parts);
    } else if (steps == path.size()) add(parts, new Part(Kind.JSON, steps, json, schema));
    else {
      String key = json instanceof Map<?, ?> object ? keyIn(object, path.get(steps)) : null;
      if (key == null) add(parts, Part.none("missing", steps));
      else {
        Object inner = ConnectTypes.schemaInside(schema, json, key);
        inJson(((Map<?, ?>) json).get(key), inner, steps + 1, depth + 1, parts);
      }
    }
  }

  private static String keyIn(Map<?, ?> object, String name) {
    // This is where a CloudEvent has its data, if that is not JSON.
    boolean isEmpty = object.get(name) == null || object.get(name) == JsonDocument.NULL;
    if (name.equals("data") && isEmpty && object.containsKey("data_base64")) return "data_base64";
    if (object.containsKey(name)) return name;
    return Names.find(JsonDocument.keysOf(object), name, key -> key);
  }

  private void inAvro(AvroCursor cursor, Schema type, int steps, List<Part> parts) {
    switch (type.getType()) {
      case UNION -> inAvro(cursor, cursor.choice(type.getTypes()), steps, parts);
      case RECORD -> inRecord(cursor, type, steps, parts);
      case ARRAY -> {
        add(parts, Part.LIST);
        cursor.items(() -> inAvro(cursor, type.getElementType(), steps, parts));
      }
      case STRING -> add(parts, new Part(Kind.TEXT, steps, cursor.slice(cursor.readInt()), null));
      case BYTES -> add(parts, new Part(Kind.BYTES, steps, cursor.slice(cursor.readInt()), null));
      default -> inText(avroJson.read(cursor, type, 0), steps, parts);
    }
  }

  private void inText(String json, int steps, List<Part> parts) {
    inJson(new JsonDocument(json, steps).root, null, steps, steps, parts);
  }

  private void inRecord(AvroCursor cursor, Schema record, int steps, List<Part> parts) {
    if (steps == path.size()) {
      int start = cursor.position;
      cursor.skip(record, 0);
      byte[] body = Arrays.copyOfRange(cursor.bytes, start, cursor.position);
      add(parts, new Part(Kind.RECORD, steps, body, record));
      return;
    }
    Schema.Field wanted = Names.find(record.getFields(), path.get(steps), Schema.Field::name);
    for (Schema.Field field : record.getFields()) {
      if (field == wanted) inAvro(cursor, field.schema(), steps + 1, parts);
      else cursor.skip(field.schema(), 0);
    }
    if (wanted == null) add(parts, Part.none("missing", steps));
  }

  private void inProto(ProtoCursor cursor, ProtoType message, int steps, List<Part> parts) {
    protoFinders
        .get(steps)
        .computeIfAbsent(message, each -> protoFinder(each, steps))
        .accept(cursor, parts);
  }

  /** The name of a oneof stands for whichever of its members is set. */
  private BiConsumer<ProtoCursor, List<Part>> protoFinder(ProtoType message, int steps) {
    if (steps == path.size()) {
      if (!message.fullName.equals("google.protobuf.Any"))
        return (cursor, parts) -> add(parts, new Part(Kind.RECORD, steps, cursor.rest(), message));
      var readAny = ProtoReaders.fields(message, ANY_FIELDS, field -> true, "");
      return (cursor, parts) -> {
        Object[] any = new Object[2];
        readAny.accept(cursor, any);
        String url = (String) Adapter.field(any, 0);
        add(parts, new Part(Kind.ANY, steps, any[1], url.substring(url.lastIndexOf('/') + 1)));
      };
    }
    String name = path.get(steps);
    ProtoType.Field named = Names.find(message.fields, name, field -> field.name);
    List<ProtoType.Field> wanted =
        named != null
            ? List.of(named)
            : message.fields.stream().filter(field -> name.equals(field.oneof)).toList();
    ProtoScan scan = new ProtoScan(message, wanted);
    List<Type.Field> asJson =
        wanted.stream()
            .map(each -> new Type.Field(each.name, Type.of(Type.Kind.JSON), true, 0))
            .toList();
    var readOthers =
        ProtoReaders.fields(
            message, asJson, each -> !holdsBytes(wanted.get(asJson.indexOf(each))), "");
    return (cursor, parts) -> {
      Object[] others = new Object[wanted.size()];
      readOthers.accept(cursor.copy(), others);
      Object[] found = scan.scan(cursor);
      for (int i = 0; i < found.length; i++) {
        ProtoType.Field field = wanted.get(i);
        if (others[i] != null) inText((String) others[i], steps + 1, parts);
        else if (!holdsBytes(field)) continue;
        else if (field.presence == Presence.REPEATED) {
          add(parts, Part.LIST);
          if (found[i] instanceof List<?> items)
            for (Object item : items) inField((ProtoCursor) item, field, steps + 1, parts);
        } else if (found[i] != null) inField((ProtoCursor) found[i], field, steps + 1, parts);
        else if (field.presence == Presence.IMPLICIT)
          inField(cursor.empty(), field, steps + 1, parts);
        else continue;
        return;
      }
      add(parts, Part.none(wanted.isEmpty() ? "missing" : "null", steps));
    };
  }

  private static boolean holdsBytes(ProtoType.Field field) {
    if (field.type.kind.equals("string") || field.type.kind.equals("bytes")) return true;
    return field.holdsRecord() && !field.isMap() && !field.isGroup;
  }

  private void inField(ProtoCursor value, ProtoType.Field field, int steps, List<Part> parts) {
    Kind kind = field.type.kind.equals("string") ? Kind.TEXT : Kind.BYTES;
    if (field.type.isMessage()) inProto(value, field.type, steps, parts);
    else add(parts, new Part(kind, steps, value.rest(), null));
  }
}
