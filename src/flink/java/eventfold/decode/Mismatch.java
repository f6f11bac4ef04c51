package eventfold.decode;

import eventfold.sql.Decimals;
import eventfold.sql.Encoded;
import eventfold.sql.Failures;
import eventfold.sql.Rejection;
import eventfold.sql.Times;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Set;

/** Rejections and range checks for values that do not fit the types which the mappings expect. */
final class Mismatch {
  static final int MAX_DEPTH = 200;

  /** DuckDB's range of timestamps, without the partial days at its ends. */
  private static final long MAX_MICROS = 106_751_990L * Times.MICROS_PER_DAY;

  /** At a greater scale, no value of Encoded.MAX_DECIMAL_BYTES fits a column, unless it is zero. */
  private static final int MAX_SCALE = 250;

  private Mismatch() {}

  /** Throws a schema_mismatch. {@code path} is empty for the message itself. */
  static <T> T of(String path, String problem) {
    throw new Rejection(
        "schema_mismatch", (path.isEmpty() ? "the message" : "field " + path) + " " + problem);
  }

  static <T> T requirePresent(T value, String path, String problem) {
    return value != null ? value : of(path, problem);
  }

  static Rejection tooDeep() {
    return new Rejection(
        "too_large", "the message is nested deeper than the limit of " + MAX_DEPTH + " levels");
  }

  static Rejection badUtf8(String path) {
    return new Rejection("undecodable", "field " + path + " is not valid UTF-8");
  }

  /** Decodes UTF-8, and returns null if the bytes are not valid. */
  static String utf8(byte[] bytes, int start, int length) {
    String text = new String(bytes, start, length, StandardCharsets.UTF_8);
    if (text.indexOf('\uFFFD') < 0) return text;
    try {
      return StandardCharsets.UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(bytes, start, length))
          .toString();
    } catch (CharacterCodingException invalid) {
      return null;
    }
  }

  static String pathTo(String parent, String name) {
    return parent.isEmpty() ? name : parent + "." + name;
  }

  /**
   * Returns the value of a field that the message lacks: its default, or NULL if that is allowed.
   */
  static Object absentValue(Field field, String parent) {
    if (field.hasDefault()) return field.fallback();
    return field.nullable()
        ? null
        : of(pathTo(parent, field.name()), "is missing, and is required");
  }

  /** Nanoseconds round down, since a time has microseconds. */
  static long microsOf(long count, String unit, Type type, String path) {
    long micros = unit.equals("nanos") ? Math.floorDiv(count, 1000) : count;
    if (unit.equals("millis"))
      micros = Math.max(-MAX_MICROS / 1000 - 1, Math.min(MAX_MICROS / 1000 + 1, count)) * 1000;
    boolean isTime = type.kind() == Type.Kind.TIME;
    if (micros >= (isTime ? 0 : -MAX_MICROS)
        && micros <= (isTime ? Times.MICROS_PER_DAY - 1 : MAX_MICROS)) return micros;
    return Mismatch.<Long>of(
        path, "is " + count + ", which as " + unit + " is out of the range of " + type.kind());
  }

  /** DuckDB keeps the two extreme days for infinity. */
  static int checkedDays(long days, String path) {
    if (days > -Integer.MAX_VALUE && days < Integer.MAX_VALUE) return (int) days;
    return Mismatch.<Integer>of(path, "is " + days + ", which is out of the range of DATE");
  }

  static String symbolOf(String symbol, Type type, Set<String> known, String path) {
    if (known.contains(symbol)) return symbol;
    if (type.fallback() != null) return type.fallback();
    return of(path, "is " + Failures.shown(symbol) + ", which is not in " + type.name());
  }

  /** {@code bytes} are an unscaled integer in two's complement, most significant first. */
  static BigDecimal decimalOf(byte[] bytes, int scale, Type type, String path) {
    if (bytes.length > Encoded.MAX_DECIMAL_BYTES) of(path, "does not fit " + type.name());
    int bounded = Math.max(-MAX_SCALE, Math.min(MAX_SCALE, scale));
    return decimalOf(
        new BigDecimal(bytes.length == 0 ? BigInteger.ZERO : new BigInteger(bytes), bounded),
        type,
        path);
  }

  /** Returns the value at the type's scale, and rejects it if that would lose a digit. */
  static BigDecimal decimalOf(BigDecimal value, Type type, String path) {
    BigDecimal fitted = Decimals.fit(value, type.precision(), type.scale());
    return fitted != null && fitted.compareTo(value) == 0
        ? fitted
        : of(path, "does not fit " + type.name());
  }
}
