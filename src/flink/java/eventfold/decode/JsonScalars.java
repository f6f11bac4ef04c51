package eventfold.decode;

import eventfold.decode.JsonDocument.JsonNumber;
import eventfold.sql.Bytes;
import eventfold.sql.Decimals;
import eventfold.sql.Failures;
import eventfold.sql.JsonText;
import eventfold.sql.NumberText;
import eventfold.sql.Numbers;
import eventfold.sql.Text;
import eventfold.sql.TimeText;
import eventfold.sql.TimeZones;
import eventfold.sql.Type;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads one JSON value as one SQL value. A reader returns null for JSON of another type. */
final class JsonScalars {
  private static final Pattern NUMBER =
      Pattern.compile("-?(\\d+)(?:\\.(\\d+))?(?:[eE]([+-]?\\d+))?");
  private static final Pattern LOWER_CASE_MARK = Pattern.compile("(?<=\\d)(?:t(?=\\d)|z\\z)");
  private static final Pattern SHORT_YEAR = Pattern.compile("\\s*-?\\d{1,3}[-/\\\\ ]");
  private static final Pattern BASE64 = Pattern.compile("([\\w+/-]*+)={0,2}");

  private JsonScalars() {}

  static UnaryOperator<Object> reader(Type type, String path, boolean countsDays) {
    return switch (type.kind()) {
      case BOOLEAN -> json -> json instanceof Boolean ? json : null;
      case INT -> JsonScalars::intOf;
      case BIGINT -> JsonScalars::bigintOf;
      case FLOAT -> json -> doubleOf(json) == null ? null : Numbers.doubleToFloat(doubleOf(json));
      case DOUBLE -> JsonScalars::doubleOf;
      case DECIMAL -> json -> exactDecimal(json, type.precision(), type.scale());
      case STRING -> fromString(text -> wellFormed(text, path));
      case ENUM ->
          fromString(
              text ->
                  Optional.ofNullable(Names.find(type.symbols(), text, s -> s))
                      .orElse(type.fallback()));
      case UUID -> fromString(Bytes::parseUuid);
      case BYTES -> fromString(JsonScalars::fromBase64);
      case JSON -> json -> jsonText(json, path, 0);
      case DATE ->
          json -> {
            if (json instanceof String text) return fromTimeText(TimeText::parseDate, text);
            Integer days = countsDays ? intOf(json) : null;
            return days == null ? null : (Object) Mismatch.checkedDays(days, path);
          };
      default -> json -> timeOf(json, type, path);
    };
  }

  static String describe(Object json) {
    if (json instanceof String text) return "the string " + Failures.shown(text);
    if (json instanceof JsonNumber) return "the number " + Failures.shown(json.toString());
    return json instanceof List ? "an array" : json instanceof Map ? "an object" : json.toString();
  }

  static <T> T mustBe(Object json, String path, String what) {
    return Mismatch.of(path, "is " + describe(json) + ", but must be " + what);
  }

  /** Describes a valid value of the type, for a reject's message. */
  static String expectation(Type type) {
    return switch (type.kind()) {
      case STRUCT, MAP -> "an object";
      case LIST -> "an array";
      case BYTES -> "BYTES, written as base64";
      case DATE -> "DATE, written as 2026-01-31";
      case TIME -> "TIME, written as 13:45:00";
      case TIMESTAMP -> "TIMESTAMP, written as 2026-01-31T13:45:00";
      case TIMESTAMPTZ ->
          "TIMESTAMPTZ, written as 2026-01-31T13:45:00Z or with an offset such as +01:00";
      default -> type.name();
    };
  }

  private static UnaryOperator<Object> fromString(Function<String, Object> parse) {
    return json -> json instanceof String text ? parse.apply(text) : null;
  }

  /**
   * Producers quote numbers to keep them from being rounded, so a string of digits is a number too.
   */
  private static BigDecimal exactDecimal(Object json, int precision, int scale) {
    Matcher match =
        NUMBER.matcher(
            json instanceof JsonNumber number ? number.exact() : json instanceof String s ? s : "");
    if (!match.matches()) return null;
    String digits = match.group(1) + NumberText.group(match, 2, "");
    double kept =
        match.group(1).length() + Double.parseDouble(NumberText.group(match, 3, "0")) + scale;
    for (int i = (int) Math.max(0, kept); i < digits.length(); i++)
      if (digits.charAt(i) != '0') return null;
    return NumberText.parseDecimal(match.group(), precision, scale);
  }

  static Long bigintOf(Object json) {
    Long safe = json instanceof JsonNumber number ? number.safeInteger() : null;
    if (safe != null) return safe;
    BigDecimal value = exactDecimal(json, 19, 0);
    return value == null ? null : Decimals.toBigint(value);
  }

  static Integer intOf(Object json) {
    return Numbers.asInt(
        json instanceof JsonNumber number && number.isRounded()
            ? number.safeInteger()
            : bigintOf(json));
  }

  private static Double doubleOf(Object json) {
    if (json instanceof JsonNumber word && word.isWord()) return word.rounded();
    double value = json instanceof JsonNumber number ? number.rounded() : Double.NaN;
    if (json instanceof String text) {
      if (text.equals("NaN") || text.equals("Infinity") || text.equals("-Infinity"))
        return Double.valueOf(text);
      if (NUMBER.matcher(text).matches()) value = Double.parseDouble(text);
    }
    return Double.isFinite(value) ? (Double) value : null;
  }

  static String wellFormed(String text, String path) {
    return Text.wellFormed(text).equals(text) ? text : Mismatch.of(path, JsonDocument.HALF_A_PAIR);
  }

  static byte[] fromBase64(String text) {
    Matcher match = BASE64.matcher(text);
    if (!match.matches() || text.length() % 4 == 1) return null;
    String digits = match.group(1).replace('-', '+').replace('_', '/');
    // One digit beyond a group of four is less than a byte.
    return digits.length() % 4 == 1 ? null : Base64.getDecoder().decode(digits);
  }

  static String jsonText(Object json, String path, int depth) {
    return jsonText(json, path, depth, JsonScalars::asWritten);
  }

  private static String asWritten(Object json) {
    return json instanceof JsonNumber number
        ? number.exact()
        : JsonText.quote((String) json, HexFormat.of());
  }

  /** {@code spell} writes each string and number. */
  static String jsonText(Object json, String path, int depth, Function<Object, String> spell) {
    if (depth > Mismatch.MAX_DEPTH) throw Mismatch.tooDeep();
    Function<Object, String> inner = member -> jsonText(member, path, depth + 1, spell);
    if (json instanceof JsonNumber number)
      return spell.apply(number.isWord() ? number.toString() : number);
    if (json instanceof String text) return spell.apply(wellFormed(text, path));
    if (json instanceof List<?> items)
      return items.stream().map(inner).collect(Collectors.joining(",", "[", "]"));
    if (!(json instanceof Map<?, ?> object)) return json.toString();
    return JsonDocument.keysOf(object).stream()
        .map(key -> inner.apply(key) + ":" + inner.apply(object.get(key)))
        .collect(Collectors.joining(",", "{", "}"));
  }

  /**
   * Unlike SQL, this takes RFC 3339's t and z, and does not take 03/04/24 for a day of the year 3.
   */
  private static Object fromTimeText(Function<String, Object> parse, String text) {
    if (SHORT_YEAR.matcher(text).lookingAt()) return null;
    Object value = parse.apply(text);
    if (value != null) return value;
    return parse.apply(
        LOWER_CASE_MARK.matcher(text).replaceAll(mark -> mark.group().toUpperCase(Locale.ROOT)));
  }

  private static Object timeOf(Object json, Type type, String path) {
    Function<String, Object> parse =
        type.kind() == Type.Kind.TIME ? TimeText::parseTime : TimeText::parseTimestampTz;
    Object written = json instanceof String text ? fromTimeText(parse, text) : null;
    if (written != null) return written;
    String advice =
        json instanceof String text && type.kind() != Type.Kind.TIME ? TimeZones.advice(text) : "";
    if (!advice.isEmpty()) return Mismatch.of(path, "is " + describe(json) + advice);
    Long count = bigintOf(json);
    if (count == null) return null;
    if (type.wireUnit() != null) return Mismatch.microsOf(count, type.wireUnit(), type, path);
    return Mismatch.of(
        path,
        "is "
            + count
            + ", in no known unit: declare it BIGINT, and read seconds with to_timestamp,"
            + " milliseconds with epoch_ms or microseconds with make_timestamp");
  }
}
