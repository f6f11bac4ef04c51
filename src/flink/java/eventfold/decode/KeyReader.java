package eventfold.decode;

import eventfold.sql.Rejection;
import eventfold.sql.Type;
import eventfold.sql.Type.Kind;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;

/** Reads a key that is a binary number, registry-framed, JSON or text, as the source's KEY type. */
final class KeyReader {
  private static final String PATH = "$key";

  private static final Set<Kind> NUMBERS = Set.of(Kind.INT, Kind.BIGINT, Kind.FLOAT, Kind.DOUBLE);
  private static final Set<Kind> WRITTEN_AS_JSON =
      Set.of(Kind.STRUCT, Kind.LIST, Kind.MAP, Kind.JSON, Kind.BOOLEAN);

  private final Type type;
  private final boolean isBinary;
  private final Frame frame;
  private final BareVersions bare;
  private final UnaryOperator<Object> fromJson;
  private final UnaryOperator<Object> fromText;
  private final Map<Object, BiFunction<byte[], Integer, Object>> readers = new IdentityHashMap<>();

  /** {@code bare} is the schema of an Avro or Protobuf key that is not framed, or null. */
  KeyReader(Plan.Source source, WriterSchemas schemas, BareVersions bare) {
    this.type = source.key();
    this.isBinary = source.keyIsBinary();
    this.frame = new Frame(schemas, source);
    this.bare = bare;
    this.fromJson = new JsonReaders(false).value(type, true, PATH);
    this.fromText = NUMBERS.contains(type.kind()) ? JsonScalars.reader(type, PATH, false) : null;
  }

  Object read(Message message) {
    byte[] key = message.key;
    if (type.kind() == Kind.BYTES) return key;
    if (bare != null) {
      return bare.agreedResult(
          "key", key, writer -> readers.computeIfAbsent(writer, this::bodyReader).apply(key, 0));
    }
    if (Frame.idInHeaders(message, "key") != null) return unframe(key, message);
    if (NUMBERS.contains(type.kind())) return isBinary ? binaryNumber(key) : textNumber(key);
    if (Frame.idOf(key) != null) return unframe(key, null);
    String text = textOf(key, 0);
    return fromJson.apply(
        WRITTEN_AS_JSON.contains(type.kind()) ? JsonDocument.of(key, 0).root : text);
  }

  private Object unframe(byte[] key, Message message) {
    frame.read(key, message, "key");
    if (frame.writer == null) return fromJson.apply(JsonDocument.of(key, 0).root);
    Function<Object, Object> read =
        writer ->
            readers.computeIfAbsent(writer, this::framedReader).apply(frame.body, frame.bodyStart);
    return frame.writer instanceof BareVersions versions
        ? versions.agreedResult("key", frame.body, read)
        : read.apply(frame.writer);
  }

  private int byteCount() {
    return byteCountOf(type.kind());
  }

  /** The length of a KEY of that kind that is BINARY. */
  static int byteCountOf(Kind kind) {
    return kind == Kind.INT || kind == Kind.FLOAT ? 4 : 8;
  }

  private Object binaryNumber(byte[] key) {
    if (key.length == byteCount()) {
      return switch (type.kind()) {
        case INT -> (Object) ByteBuffer.wrap(key).getInt();
        case BIGINT -> (Object) ByteBuffer.wrap(key).getLong();
        case FLOAT -> (Object) ByteBuffer.wrap(key).getFloat();
        default -> (Object) ByteBuffer.wrap(key).getDouble();
      };
    }
    if (Frame.idOf(key) != null) return unframe(key, null);
    return Mismatch.of(
        PATH,
        "has %s bytes, but KEY %s BINARY takes %s; if the keys are text, remove BINARY"
            .formatted(key.length, type.name(), byteCount()));
  }

  /** Reads a number without BINARY. The length proves nothing: user-123 has eight bytes too. */
  private Object textNumber(byte[] key) {
    // No schema has the id 0. Ids past three bytes would make each random key cost a registry call.
    Object id = Frame.idOf(key);
    boolean isImplausibleId =
        id != null && key.length == byteCount() && (id.equals(0) || key[1] != 0);
    if (id == null || isImplausibleId) {
      Object number = fromText.apply(new String(key, StandardCharsets.ISO_8859_1));
      if (number != null) return number;
      return Mismatch.of(
          PATH, "is no number written as text; for other text write KEY STRING" + binaryAdvice());
    }
    try {
      return unframe(key, null);
    } catch (Rejection rejection) {
      if (key.length != byteCount()) throw rejection;
      throw new Rejection(rejection.reason, rejection.getMessage() + binaryAdvice());
    }
  }

  private String binaryAdvice() {
    return "; if the key is a number in big-endian bytes, write KEY " + type.name() + " BINARY";
  }

  private static String textOf(byte[] key, int start) {
    String text = Mismatch.utf8(key, start, key.length - start);
    return Mismatch.requirePresent(
        text, PATH, "is not UTF-8; declare its type with KEY, such as KEY BYTES");
  }

  /** Confluent's serializers send Avro bytes and decimals with no length before them. */
  private BiFunction<byte[], Integer, Object> framedReader(Object writer) {
    if (!(writer instanceof Schema schema) || schema.getType() != Schema.Type.BYTES)
      return bodyReader(writer);
    var decimal = AvroScalars.decimalOf(schema);
    if (decimal == null) return (key, start) -> fromJson.apply(textOf(key, start));
    if (type.kind() != Kind.DECIMAL)
      return (key, start) -> Mismatch.of(PATH, "is an Avro decimal; declare it with KEY DECIMAL");
    int scale = decimal.getScale();
    return (key, start) ->
        Mismatch.decimalOf(Arrays.copyOfRange(key, start, key.length), scale, type, PATH);
  }

  private BiFunction<byte[], Integer, Object> bodyReader(Object writer) {
    if (writer instanceof ProtoType message) {
      var read =
          ProtoReaders.one(
              new ProtoType.Field(PATH, 1, message, ProtoType.Presence.OPTIONAL), type, PATH);
      return (key, start) -> read.apply(new ProtoCursor(key, start));
    }
    if (!(writer instanceof Schema schema))
      return (key, start) -> fromJson.apply(JsonDocument.of(key, start).root);
    var read = AvroReaders.value(schema, type, true, PATH);
    return (key, start) -> {
      AvroCursor cursor = new AvroCursor().open(key, start);
      Object value = read.apply(cursor);
      cursor.finish();
      return value;
    };
  }
}
