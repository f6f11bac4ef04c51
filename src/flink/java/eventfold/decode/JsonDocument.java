package eventfold.decode;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import eventfold.sql.JsonText;
import eventfold.sql.Rejection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/**
 * A message's parsed JSON, made of Map, List, String, Boolean, JsonNumber and NULL. Java's null
 * stands for a member that is absent.
 */
final class JsonDocument {

  static final String HALF_A_PAIR = "holds half of a surrogate pair, which is not text";

  static final Object NULL =
      new Object() {
        @Override
        public String toString() {
          return "null";
        }
      };

  private static final Pattern SURROGATE_ESCAPE = Pattern.compile("\\\\u[dD][89a-fA-F]");
  private static final Pattern STRING_OR_WORD =
      Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|(NaN|-?Infinity)");
  private static final Pattern ARRAY_INDEX = Pattern.compile("0|[1-9]\\d{0,9}");

  /** Jackson's own limits are off, since the size of a message is limited already. */
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .build();

  /**
   * A JSON number. As in the Node runtime, a document reads its numbers as doubles until one of
   * them is needed with every digit.
   */
  final class JsonNumber {
    private final String text;

    JsonNumber(String text) {
      this.text = text;
    }

    double rounded() {
      return Double.parseDouble(text);
    }

    @Override
    public String toString() {
      return text;
    }

    /** Whether it is NaN or an infinity, which Python writes as bare words. */
    boolean isWord() {
      return text.endsWith("N") || text.endsWith("y");
    }

    boolean isRounded() {
      return !isExact;
    }

    Long safeInteger() {
      double value = isExact ? Double.NaN : rounded();
      if (value != Math.rint(value) || Math.abs(value) >= 0x1p53) return null;
      // A double has no room for the fraction of 3.0000000000000001, so the digits decide.
      boolean isPlain = text.indexOf('.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0;
      return isPlain ? (Long) (long) value : JsonScalars.bigintOf(text);
    }

    String exact() {
      if (isTooDeep) throw Mismatch.tooDeep();
      isExact = true;
      return text;
    }
  }

  final Object root;
  private String source;
  private final int depth;
  private boolean hasWords;
  private boolean isExact;
  private boolean isTooDeep;

  JsonDocument(String source) {
    this(source, 0);
  }

  /** {@code depth} counts the levels around the document. */
  JsonDocument(String source, int depth) {
    this.depth = depth;
    this.source = source;
    try (JsonParser parser = FACTORY.createParser(source)) {
      root = read(parser);
      if (parser.nextToken() != null) throw invalid("more follows its end");
    } catch (JsonProcessingException error) {
      throw invalid(error.getOriginalMessage());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    if (!hasWords) return;
    if (isTooDeep) throw Mismatch.tooDeep();
    isExact = true;
    this.source =
        STRING_OR_WORD
            .matcher(source)
            .replaceAll(match -> match.group(1) == null ? "$0" : "\"$1\"");
  }

  static JsonDocument of(byte[] bytes, int start) {
    return of(bytes, start, 0);
  }

  static JsonDocument of(byte[] bytes, int start, int depth) {
    if (start == bytes.length) throw new Rejection("undecodable", "the message is empty");
    String text = Mismatch.utf8(bytes, start, bytes.length - start);
    if (text != null)
      return new JsonDocument(text.startsWith("\uFEFF") ? text.substring(1) : text, depth);
    throw new Rejection(
        "undecodable", "the message has no Confluent framing, and is not JSON in UTF-8");
  }

  private static Rejection invalid(String problem) {
    return new Rejection("undecodable", "not valid JSON: " + problem);
  }

  /**
   * Returns the document as a SQL JSON value. Half a surrogate pair is rejected, since once stored
   * it would fail every query of its column.
   */
  String text() {
    if (!SURROGATE_ESCAPE.matcher(source).find()) return source;
    return Mismatch.requirePresent(JsonText.parse(source), "", HALF_A_PAIR);
  }

  /** Parses without recursion, since members that no mapping reads may be nested to any depth. */
  @SuppressWarnings("unchecked")
  private Object read(JsonParser parser) throws IOException {
    Deque<Object> open = new ArrayDeque<>();
    for (JsonToken token; (token = parser.nextToken()) != null; ) {
      if (token.isStructStart())
        open.push(token == JsonToken.START_OBJECT ? new LinkedHashMap<>() : new ArrayList<>());
      isTooDeep |= depth + open.size() > Mismatch.MAX_DEPTH;
      if (token.isStructStart() || token == JsonToken.FIELD_NAME) continue;
      Object value =
          switch (token) {
            case END_OBJECT, END_ARRAY -> open.pop();
            case VALUE_STRING -> parser.getText();
            case VALUE_NULL -> NULL;
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> numberOf(parser.getText());
          };
      if (open.isEmpty()) return value;
      if (open.peek() instanceof Map<?, ?> object)
        ((Map<String, Object>) object).put(parser.currentName(), value);
      else ((List<Object>) open.peek()).add(value);
    }
    throw invalid("it holds no value");
  }

  private JsonNumber numberOf(String text) {
    if (text.startsWith("+") || text.endsWith("F")) throw invalid(text + " is no number");
    JsonNumber number = new JsonNumber(text);
    hasWords |= number.isWord();
    return number;
  }

  /** Returns the keys in JavaScript's order, where array indexes come first, so that rows agree. */
  static List<String> keysOf(Map<?, ?> object) {
    ToLongFunction<String> index =
        key -> ARRAY_INDEX.matcher(key).matches() ? Long.parseLong(key) : Long.MAX_VALUE;
    return object.keySet().stream()
        .map(String.class::cast)
        .sorted(Comparator.comparingLong(key -> Math.min(index.applyAsLong(key), 0xffffffffL)))
        .toList();
  }
}
