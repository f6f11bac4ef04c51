package eventfold.decode;

import eventfold.sql.Bytes;
import eventfold.sql.Type;
import eventfold.sql.Type.Kind;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** Reads one Avro scalar as the SQL type that the mappings were checked against. */
final class AvroScalars {
  private static final int MAX_PRECISION = 38;
  private static final int MAX_NARROWED_SCALE = 18;
  private static final Pattern KNOWN = Pattern.compile("decimal|uuid|date|(local-)?time.*");

  private AvroScalars() {}

  /** Returns the name of the schema's logical type, or "" if it is unknown or invalid. */
  static String logicalOf(Schema writer) {
    LogicalType logical = LogicalTypes.fromSchemaIgnoreInvalid(writer);
    return logical != null && KNOWN.matcher(logical.getName()).matches() ? logical.getName() : "";
  }

  /** Returns null unless the schema is a valid decimal. */
  static LogicalTypes.Decimal decimalOf(Schema writer) {
    return LogicalTypes.fromSchemaIgnoreInvalid(writer) instanceof LogicalTypes.Decimal decimal
        ? decimal
        : null;
  }

  /** The SQL type of a scalar. An enum is a STRING here. */
  static Type sqlTypeOf(Schema writer) {
    LogicalTypes.Decimal decimal = decimalOf(writer);
    if (decimal != null
        && (decimal.getPrecision() <= MAX_PRECISION || decimal.getScale() <= MAX_NARROWED_SCALE))
      return Type.decimal(Math.min(decimal.getPrecision(), MAX_PRECISION), decimal.getScale());
    String logical = logicalOf(writer);
    if (logical.equals("uuid") || logical.equals("date"))
      return Type.of(logical.equals("uuid") ? Kind.UUID : Kind.DATE);
    if (logical.contains("time")) {
      Kind kind =
          logical.startsWith("time-")
              ? Kind.TIME
              : logical.startsWith("local-") ? Kind.TIMESTAMP : Kind.TIMESTAMPTZ;
      return Type.time(kind, logical.substring(logical.lastIndexOf('-') + 1));
    }
    return Type.of(
        switch (writer.getType()) {
          case LONG -> Kind.BIGINT;
          case FIXED -> Kind.BYTES;
          case ENUM -> Kind.STRING;
          default -> Kind.valueOf(writer.getType().name());
        });
  }

  /** Returns null if the writer's type cannot be read as {@code type}. */
  static Function<AvroCursor, Object> reader(Schema writer, Type type, String path) {
    var rescaled = ConnectTypes.inDeclaredUnit(writer, type, path);
    if (rescaled != null) return rescaled;
    Kind kind = type.kind();
    return switch (writer.getType()) {
      case BOOLEAN -> kind == Kind.BOOLEAN ? AvroCursor::readBoolean : null;
      case INT -> fromInteger(AvroCursor::readInt, sqlTypeOf(writer), type, path);
      case LONG -> fromInteger(AvroCursor::readLong, sqlTypeOf(writer), type, path);
      case FLOAT ->
          kind == Kind.FLOAT
              ? AvroCursor::readFloat
              : kind == Kind.DOUBLE ? cursor -> (double) cursor.readFloat() : null;
      case DOUBLE -> kind == Kind.DOUBLE ? AvroCursor::readDouble : null;
      case ENUM -> fromText(cursor -> cursor.choice(writer.getEnumSymbols()), type, path);
      case STRING, BYTES, FIXED -> fromBytes(writer, type, path);
      default -> null;
    };
  }

  private static Function<AvroCursor, Object> fromInteger(
      ToLongFunction<AvroCursor> read, Type written, Type type, String path) {
    boolean plain = written.kind() == Kind.INT || written.kind() == Kind.BIGINT;
    boolean alike =
        written.wireUnit() != null && (written.kind() == Kind.TIME) == (type.kind() == Kind.TIME);
    String unit = alike ? written.wireUnit() : plain ? type.wireUnit() : null;
    return switch (type.kind()) {
      case INT ->
          cursor -> {
            long value = read.applyAsLong(cursor);
            return value == (int) value
                ? (Object) (int) value
                : Mismatch.of(path, "is " + value + ", too large for INT");
          };
      case BIGINT -> read::applyAsLong;
      case FLOAT -> cursor -> (float) (double) read.applyAsLong(cursor);
      case DOUBLE -> cursor -> (double) read.applyAsLong(cursor);
      case DATE ->
          plain || written.kind() == Kind.DATE
              ? cursor -> Mismatch.checkedDays(read.applyAsLong(cursor), path)
              : null;
      case TIME, TIMESTAMP, TIMESTAMPTZ ->
          unit == null
              ? null
              : cursor -> Mismatch.microsOf(read.applyAsLong(cursor), unit, type, path);
      default -> null;
    };
  }

  static <From> Function<From, Object> fromText(
      Function<From, String> read, Type type, String path) {
    Set<String> known = new HashSet<>(type.symbols());
    return switch (type.kind()) {
      case STRING -> read::apply;
      case UUID ->
          from -> Mismatch.requirePresent(Bytes.parseUuid(read.apply(from)), path, "is not a UUID");
      case ENUM -> from -> Mismatch.symbolOf(read.apply(from), type, known, path);
      default -> null;
    };
  }

  private static Function<AvroCursor, Object> fromBytes(Schema writer, Type type, String path) {
    boolean isFixed = writer.getType() == Schema.Type.FIXED;
    Function<AvroCursor, byte[]> read =
        cursor -> cursor.slice(isFixed ? writer.getFixedSize() : cursor.readInt());
    Type written = sqlTypeOf(writer);
    if (type.kind() == Kind.BYTES) return read::apply;
    if (written.kind() == Kind.DECIMAL) {
      return type.kind() == Kind.DECIMAL
          ? cursor -> Mismatch.decimalOf(read.apply(cursor), written.scale(), type, path)
          : null;
    }
    if (!isFixed) return fromText(cursor -> cursor.readText(path), type, path);
    if (written.kind() != Kind.UUID) return null;
    return fromText(
        cursor -> Bytes.parseUuid(HexFormat.of().formatHex(read.apply(cursor))), type, path);
  }
}
