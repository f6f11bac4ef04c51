package eventfold.decode;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.InjectableValues;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** The project's sources, tables and archives, read from the plan.json that the compiler writes. */
public record Plan(
    Map<String, Source> sources,
    Map<String, Table> tables,
    List<Field> rejectColumns,
    List<String> builtInProtos) {
  public static final String REJECTS_SUFFIX = "_rejects";

  /**
   * {@code start} is "earliest", "latest" or epoch milliseconds. {@code format} is null for a
   * source whose messages are registry-framed or plain JSON.
   */
  public record Source(
      String name,
      List<String> topics,
      String topicsMatching,
      String start,
      String format,
      TypeBy typeBy,
      Type key,
      boolean declaresKey,
      boolean keyIsBinary,
      List<EventType> types,
      JsonNode bare,
      Payload payload,
      JsonNode fingerprints) {}

  /** {@code writers} holds the schemas of the payloads that are bare, for each binary format. */
  record Payload(List<String> path, boolean hasSchemas, List<JsonNode> writers) {}

  /**
   * One reading of an envelope. Each of {@code fields} goes to its place among the event's, or with
   * {@code isWhole} they go to one place together. A fallback is read only if its place is NULL.
   */
  record EnvelopeRead(
      List<Integer> places, List<Field> fields, boolean isWhole, boolean isFallback) {}

  /**
   * {@code union} is the field of TYPE BY UNION. For a TYPE BY expression, {@code at} is its file
   * and line, and {@code fields} are those that it reads.
   */
  record TypeBy(String union, String at, List<Field> fields) {}

  /**
   * {@code fieldNames} gives each field's name and then its aliases. {@code encoding} is null
   * unless Avro or Protobuf describes the type.
   */
  record EventType(
      String name,
      String fullName,
      List<String> aliases,
      List<String> wireValues,
      Map<String, List<String>> fieldNames,
      List<String> envelopeFields,
      JsonEncoding encoding,
      List<JsonShape.Variant> variants) {}

  /**
   * {@code reads} holds every field of each event type, keyed by source and type. A field that no
   * rule reads has a null type.
   */
  public record Table(
      String name,
      boolean isArchive,
      List<String> sources,
      List<Field> columns,
      Map<String, Map<String, List<Field>>> reads,
      Map<String, Map<String, List<EnvelopeRead>>> envelopeReads) {}

  public static Plan load() {
    try (InputStream resource = Plan.class.getResourceAsStream("/eventfold/plan.json")) {
      return from(new ObjectMapper().readTree(resource));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Binds the JSON to these records by name. A list that is left out is empty. */
  public static Plan from(JsonNode plan) throws IOException {
    ObjectMapper mapper =
        new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    mapper.configOverride(List.class).setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY));
    var wireTypes = Type.each(plan.path("wireTypes"), JsonEncoding::link);
    mapper.setInjectableValues(new InjectableValues.Std().addValue("wireTypes", wireTypes));
    return mapper.treeToValue(plan, Plan.class);
  }

  static List<String> texts(JsonNode array) {
    return Type.each(array, JsonNode::asText);
  }
}
