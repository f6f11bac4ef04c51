package eventfold.decode;

import eventfold.decode.JsonDocument.JsonNumber;
import eventfold.sql.Encoded;
import eventfold.sql.TimeText;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import eventfold.sql.Type.Kind;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.Schema;

/**
 * The logical types of Kafka Connect and Debezium. In Connect's JSON, a value is respelled as plain
 * JSON where its field is declared as what the message's own schema says that it stands for.
 */
final class ConnectTypes {
  private static final String CONNECT = "org.apache.kafka.connect.data.";
  private static final String DEBEZIUM = "io.debezium.time.";
  private static final String DECIMAL = CONNECT + "Decimal";
  private static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";

  private static final Map<String, Type> TIMES =
      Map.ofEntries(
          Map.entry(CONNECT + "Date", Type.of(Kind.DATE)),
          Map.entry(CONNECT + "Time", Type.time(Kind.TIME, "millis")),
          Map.entry(CONNECT + "Timestamp", Type.time(Kind.TIMESTAMP, "millis")),
          Map.entry(DEBEZIUM + "Date", Type.of(Kind.DATE)),
          Map.entry(DEBEZIUM + "IsoDate", Type.of(Kind.DATE)),
          Map.entry(DEBEZIUM + "Time", Type.time(Kind.TIME, "millis")),
          Map.entry(DEBEZIUM + "MicroTime", Type.time(Kind.TIME, "micros")),
          Map.entry(DEBEZIUM + "NanoTime", Type.time(Kind.TIME, "nanos")),
          Map.entry(DEBEZIUM + "Timestamp", Type.time(Kind.TIMESTAMP, "millis")),
          Map.entry(DEBEZIUM + "MicroTimestamp", Type.time(Kind.TIMESTAMP, "micros")),
          Map.entry(DEBEZIUM + "NanoTimestamp", Type.time(Kind.TIMESTAMP, "nanos")));
  private static final String TEXTS =
      "io\\.debezium\\.(time\\.(Iso|Zoned)Time(stamp)?|data\\.Uuid)";
  private static final Map<String, Long> NANOS =
      Map.of("millis", 1_000_000L, "micros", 1000L, "nanos", 1L);
  private static final Set<Kind> NUMBERS =
      Set.of(Kind.INT, Kind.BIGINT, Kind.FLOAT, Kind.DOUBLE, Kind.DECIMAL);
  private static final Set<Kind> TIME_KINDS =
      Set.of(Kind.DATE, Kind.TIME, Kind.TIMESTAMP, Kind.TIMESTAMPTZ);

  private ConnectTypes() {}

  /**
   * Returns the reader for a writer whose value stands for something else than the project's does,
   * or null. Debezium changes a time's unit when its column's precision changes.
   */
  static Function<AvroCursor, Object> inDeclaredUnit(Schema writer, Type type, String path) {
    String name = type.means() == null ? null : writer.getProp("connect.name");
    Integer scale = name == null ? null : scaleIn(writer.getObjectProp("connect.parameters"));
    boolean isDecimal = DECIMAL.equals(name) && scale != null;
    if (name == null || !(isDecimal || TIMES.containsKey(name) || name.matches(TEXTS))) return null;
    String written = isDecimal ? name + " of scale " + scale : name;
    if (written.equals(type.means())) return null;
    String problem =
        "was written as %s, but the project's schema has %s".formatted(written, type.means());
    Type from = TIMES.get(written);
    Type to = TIMES.get(type.means());
    if (from == null || to == null || from.kind() != to.kind() || from.wireUnit() == null)
      return cursor -> Mismatch.of(path, problem);
    return cursor -> {
      BigInteger[] count =
          BigInteger.valueOf(cursor.readLong())
              .multiply(BigInteger.valueOf(NANOS.get(from.wireUnit())))
              .divideAndRemainder(BigInteger.valueOf(NANOS.get(to.wireUnit())));
      boolean isInt = type.kind() == Kind.INT;
      if (count[1].signum() != 0 || count[0].bitLength() > (isInt ? 31 : 63))
        return Mismatch.of(path, problem);
      return isInt ? (Object) count[0].intValue() : (Object) count[0].longValue();
    };
  }

  private static Integer scaleIn(Object parameters) {
    Object scale = parameters instanceof Map<?, ?> map ? map.get("scale") : null;
    return String.valueOf(scale).matches("-?\\d{1,9}") ? Integer.valueOf(scale.toString()) : null;
  }

  /** Returns the schema of an object's member or an array's item, or null. */
  static Object schemaInside(Object schema, Object json, Object key) {
    if (!(schema instanceof Map<?, ?> outer))
      return key.equals("payload") ? payloadSchemaOf(json) : null;
    if (key instanceof Integer) return outer.get("items");
    if (outer.get("values") instanceof Map<?, ?> values) return values;
    if (!(outer.get("fields") instanceof List<?> fields)) return null;
    for (Object each : fields)
      if (each instanceof Map<?, ?> field && key.equals(field.get("field"))) return field;
    return null;
  }

  private static Object payloadSchemaOf(Object json) {
    return json instanceof Map<?, ?> object
            && object.containsKey("payload")
            && object.get("schema") instanceof Map<?, ?> schema
            && schema.get("type") instanceof String
        ? schema
        : null;
  }

  /** Prepares an object for the readers of these fields. */
  static Map<?, ?> respelled(Map<?, ?> json, Object schema, List<Field> fields) {
    if (schema == null && payloadSchemaOf(json) == null) return json;
    return (Map<?, ?>) inPlainJson(json, schema, Type.struct(fields), "");
  }

  private static Object inPlainJson(Object json, Object schema, Type type, String path) {
    Map<?, ?> attributes = schema instanceof Map<?, ?> map ? map : Map.of();
    String name = String.valueOf(attributes.get("name"));
    Integer scale = scaleIn(attributes.get("parameters"));
    boolean isDecimal = name.equals(VARIABLE_DECIMAL) || (name.equals(DECIMAL) && scale != null);
    if (isDecimal && NUMBERS.contains(type.kind()))
      return plainDecimal(json, name.equals(DECIMAL) ? scale : null, path);
    if (TIMES.containsKey(name) && TIME_KINDS.contains(type.kind()))
      return plainTime(json, TIMES.get(name), path);
    if (type.kind() == Kind.LIST && json instanceof List<?> items) {
      List<Object> plain = new ArrayList<>();
      Object inner = schemaInside(schema, json, 0);
      for (Object item : items) plain.add(inPlainJson(item, inner, type.element(), path + "[]"));
      return plain;
    }
    if (!(json instanceof Map<?, ?> object)) return json;
    Map<Object, Object> plain = new LinkedHashMap<>(object);
    plain.replaceAll(
        (key, member) -> {
          Field field = Names.find(type.fields(), (String) key, Field::name);
          Type declared = type.key() != null ? type.element() : field == null ? null : field.type();
          Object inner = declared == null ? null : schemaInside(schema, json, key);
          if (inner == null) return member;
          return inPlainJson(member, inner, declared, Mismatch.pathTo(path, (String) key));
        });
    return plain;
  }

  private static Object plainDecimal(Object json, Integer fixedScale, String path) {
    Object written = json instanceof Map<?, ?> object ? object.get("value") : json;
    Integer scale =
        json instanceof Map<?, ?> object ? JsonScalars.intOf(object.get("scale")) : fixedScale;
    if (!(written instanceof String text)) return json;
    byte[] bytes = JsonScalars.fromBase64(text);
    boolean isSized =
        bytes != null && bytes.length > 0 && bytes.length <= Encoded.MAX_DECIMAL_BYTES;
    if (!isSized || scale == null)
      return Mismatch.of(path, "is not the base64 of a decimal, which its schema says that it is");
    return new BigInteger(bytes) + "e" + -(long) scale;
  }

  private static Object plainTime(Object json, Type type, String path) {
    if (json instanceof String text)
      return type.kind() == Kind.DATE ? text.replaceFirst("Z$", "") : text;
    Long count = json instanceof JsonNumber ? JsonScalars.bigintOf(json) : null;
    if (count == null) return json;
    if (type.kind() == Kind.DATE) return TimeText.dateText(Mismatch.checkedDays(count, path));
    long micros = Mismatch.microsOf(count, type.wireUnit(), type, path);
    return type.kind() == Kind.TIME ? TimeText.timeText(micros) : TimeText.timestampText(micros);
  }
}
