package eventfold.sql;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A SQL type. {@code name} is how a message spells it, {@code element} is a list's element or a
 * map's value, and {@code wireUnit} is what a bare number means as a time. {@code means} is Kafka
 * Connect's name for the type. A part that the kind lacks is null, 0 or empty.
 */
public record Type(
    Kind kind,
    String name,
    int precision,
    int scale,
    String wireUnit,
    List<String> symbols,
    String fallback,
    List<Field> fields,
    Type key,
    Type element,
    boolean elementNullable,
    String means) {

  public enum Kind {
    BOOLEAN,
    INT,
    BIGINT,
    FLOAT,
    DOUBLE,
    DECIMAL,
    STRING,
    ENUM,
    UUID,
    JSON,
    BYTES,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    INTERVAL,
    NULL,
    STRUCT,
    LIST,
    MAP
  }

  /**
   * {@code fallback} is used where a message lacks the field, if {@code hasDefault}. {@code tag} is
   * Protobuf's, or 0.
   */
  public record Field(
      String name,
      Type type,
      boolean nullable,
      List<String> aliases,
      boolean hasDefault,
      Object fallback,
      int tag) {
    public Field(String name, Type type, boolean nullable, int tag) {
      this(name, type, nullable, List.of(), false, null, tag);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Field from(JsonNode node) {
      Type type = Type.from(node.path("type"));
      boolean hasDefault = node.has("default");
      return new Field(
          node.path("name").asText(),
          type,
          node.path("nullable").asBoolean(),
          each(node.path("aliases"), JsonNode::asText),
          hasDefault,
          hasDefault ? type.valueOf(node.get("default")) : null,
          node.path("tag").asInt());
    }

    /** Reads a default value. A field that no rule reads has no type, and needs no value. */
    private Object valueOf(JsonNode node) {
      return type == null ? null : type.valueOf(node);
    }
  }

  public static Type of(Kind kind) {
    return scalar(kind, kind.name(), 0, 0, null);
  }

  public static Type decimal(int precision, int scale) {
    return scalar(Kind.DECIMAL, "DECIMAL(" + precision + "," + scale + ")", precision, scale, null);
  }

  public static Type time(Kind kind, String wireUnit) {
    return scalar(kind, kind.name(), 0, 0, wireUnit);
  }

  public static Type struct(List<Field> fields) {
    return new Type(
        Kind.STRUCT, "STRUCT", 0, 0, null, List.of(), null, fields, null, null, false, null);
  }

  /** Returns a map type or, if the key is null, a list type. */
  public static Type collection(Type key, Type element) {
    Kind kind = key == null ? Kind.LIST : Kind.MAP;
    return new Type(
        kind, kind.name(), 0, 0, null, List.of(), null, List.of(), key, element, false, null);
  }

  private static Type scalar(Kind kind, String name, int precision, int scale, String unit) {
    return new Type(
        kind, name, precision, scale, unit, List.of(), null, List.of(), null, null, false, null);
  }

  /** Parses the JSON description that the compiler writes. */
  public static Type parse(String json) {
    try {
      return from(new ObjectMapper().readTree(json));
    } catch (JsonProcessingException error) {
      throw new IllegalArgumentException(json, error);
    }
  }

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Type from(JsonNode node) {
    if (node.isMissingNode()) return null;
    Kind kind = Kind.valueOf(node.path("kind").asText().toUpperCase(Locale.ROOT));
    return new Type(
        kind,
        node.path("name").asText(kind.name()),
        node.path("precision").asInt(),
        node.path("scale").asInt(),
        node.path("wireUnit").textValue(),
        each(node.path("symbols"), JsonNode::asText),
        node.path("fallback").textValue(),
        each(node.path("fields"), Field::from),
        from(node.path("key")),
        from(node.path("element")),
        node.path("elementNullable").asBoolean(),
        node.path("means").textValue());
  }

  public static <T> List<T> each(JsonNode array, Function<JsonNode, T> read) {
    List<T> items = new ArrayList<>();
    for (JsonNode item : array) items.add(read.apply(item));
    return items;
  }

  /**
   * The compiler writes a scalar as text, a struct or a list as an array, and a map as an array of
   * pairs.
   */
  private Object valueOf(JsonNode node) {
    if (node.isNull()) return null;
    String text = node.asText();
    return switch (kind) {
      case BOOLEAN -> Boolean.valueOf(text);
      case INT, DATE -> Integer.valueOf(text);
      case BIGINT, TIME, TIMESTAMP, TIMESTAMPTZ -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> new BigDecimal(new BigInteger(text), scale);
      case BYTES -> HexFormat.of().parseHex(text);
      case LIST -> each(node, element::valueOf);
      case STRUCT ->
          IntStream.range(0, fields.size())
              .mapToObj(i -> fields.get(i).valueOf(node.get(i)))
              .toArray();
      case MAP -> {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (JsonNode pair : node) map.put(key.valueOf(pair.get(0)), element.valueOf(pair.get(1)));
        yield map;
      }
      default -> text;
    };
  }
}
