package eventfold.decode;

import eventfold.decode.Part.Kind;
import eventfold.decode.Plan.EventType;
import eventfold.sql.Failures;
import eventfold.sql.Rejection;
import eventfold.sql.Text;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Opens a message under PAYLOAD, layer by layer, until each of its events has a body and a writer.
 */
final class PayloadOpener {
  /** How often JSON may be text inside other JSON, or base64. */
  private static final int MAX_LAYERS = 8;

  static final class Opened {
    final List<PayloadEvent> events = new ArrayList<>();
    final Set<Object> schemaIds = new LinkedHashSet<>();
    boolean isList;
    private long unpackedBytes;
  }

  /**
   * Where a part lies: in which envelope, inside how many layers of text, and how deeply in all.
   */
  private record Place(
      Opened opened, CurrentMessage message, Envelope envelope, int layers, int depth) {
    Place inside(int levels) {
      if (layers < MAX_LAYERS)
        return new Place(opened, message, envelope, layers + 1, depth + levels);
      throw new Rejection(
          "too_large", "the text is wrapped more than the limit of " + MAX_LAYERS + " times");
    }
  }

  private final Plan.Source source;
  private final List<String> path;
  private final TypeNames names;
  private final TypeByExpression typeBy;
  private final PartFinder finder;
  private final Map<List<String>, PartFinder> typeFinders = new HashMap<>();
  private final List<BareWriters> ownWriters;
  private final Frame frame;

  /** The ids that a payload has named which could not have been bare. */
  private final Set<Object> framedIds = new HashSet<>();

  PayloadOpener(
      Plan.Source source, TypeNames names, AdapterRegistry adapters, WriterSchemas schemas) {
    this.source = source;
    this.path = source.payload().path();
    this.names = names;
    this.typeBy = TypeByExpression.of(source, adapters, names);
    this.finder = new PartFinder(path);
    this.ownWriters =
        source.payload().writers().stream().map(each -> new BareWriters(each, schemas)).toList();
    this.frame = new Frame(schemas, source);
  }

  /**
   * What a reject calls the payload or, with an index that is not negative, one event of a list.
   */
  String layerName(int index) {
    String whole = path.isEmpty() ? "the message" : "the payload " + String.join(".", path);
    return index < 0 ? whole : "event " + (index + 1) + " of " + whole;
  }

  static Rejection inLayer(Rejection rejection, String layer) {
    return new Rejection(rejection.reason, rejection.getMessage() + " (in " + layer + ")");
  }

  Opened open(CurrentMessage message) {
    Opened opened = new Opened();
    Map<Envelope, List<Part>> found;
    try {
      found = payloadsIn(message, opened);
    } catch (Rejection rejection) {
      throw path.isEmpty() ? rejection : inLayer(rejection, "the envelope");
    }
    try {
      found.forEach(
          (envelope, parts) ->
              openParts(parts, new Place(opened, message, envelope, 0, path.size())));
    } catch (Rejection rejection) {
      throw inLayer(rejection, layerName(opened.isList ? opened.events.size() : -1));
    }
    return opened;
  }

  /** Returns the type that the envelope and the metadata give, a Rejection, or null. */
  Object typeOutside(CurrentMessage message, Envelope envelope) {
    if (typeBy == null) return source.types().size() == 1 ? source.types().get(0) : null;
    message.event = new PayloadEvent(envelope, 0);
    try {
      return typeBy.typeOf(null, message);
    } catch (Rejection rejection) {
      return rejection;
    }
  }

  private Map<Envelope, List<Part>> payloadsIn(CurrentMessage message, Opened opened) {
    Map<String, String> attributes =
        path.equals(List.of("data")) ? attributesOf(message.record) : null;
    if (attributes != null) {
      boolean isNamed = Frame.idInHeaders(message.record, "value") != null;
      if (isNamed) message.unframe();
      Part data = new Part(isNamed ? Kind.RECORD : Kind.BYTES, 1, message.body, message.writer);
      return Map.of(withTypeValues(new Envelope(null, null, 0, attributes)), List.of(data));
    }
    if (message.bare == null) message.unframe();
    else
      message.writer =
          message.bare.of(path.isEmpty() && typeBy != null ? typeBy.typeOf(null, message) : null);
    List<Envelope> envelopes;
    if (!CurrentMessage.isJson(message.writer)) {
      envelopes = List.of(new Envelope(message.writer, message.body, message.bodyStart, null));
    } else if (path.isEmpty()) {
      byte[] text = Arrays.copyOfRange(message.body, message.bodyStart, message.body.length);
      return Map.of(
          withTypeValues(new Envelope(null, null, 0, Map.of())),
          List.of(new Part(Kind.TEXT, 0, text, null)));
    } else {
      Object json = message.document().root;
      opened.isList = json instanceof List;
      List<?> items = json instanceof List<?> list ? list : List.of(json);
      if (items.size() > PartFinder.MAX_EVENTS) throw PartFinder.tooMany();
      envelopes = items.stream().map(item -> new Envelope(null, null, 0, item)).toList();
    }
    Map<Envelope, List<Part>> found = new LinkedHashMap<>();
    for (Envelope envelope : envelopes) found.put(withTypeValues(envelope), envelope.find(finder));
    return found;
  }

  /** Returns the attributes of a CloudEvent in the binary mode, or null for any other message. */
  private static Map<String, String> attributesOf(Message record) {
    byte[] content = Objects.requireNonNullElse(record.header("content-type"), new byte[0]);
    boolean isStructured =
        Names.lower(new String(content, StandardCharsets.UTF_8))
            .startsWith("application/cloudevents");
    if (record.header("ce_type") == null || isStructured) return null;
    Map<String, String> attributes = new LinkedHashMap<>();
    for (int i = 0; i < record.headerNames.length; i++) {
      String header = record.headerNames[i];
      String name =
          header.equals("content-type")
              ? "datacontenttype"
              : header.startsWith("ce_") ? header.substring(3) : "";
      if (!name.isEmpty() && record.headerValues[i] != null)
        attributes.put(name, textOf(record.headerValues[i], header));
    }
    return attributes;
  }

  private static String textOf(byte[] bytes, String path) {
    String text = Mismatch.utf8(bytes, 0, bytes.length);
    if (text == null) throw Mismatch.badUtf8(path);
    return text;
  }

  private Envelope withTypeValues(Envelope envelope) {
    envelope.typeValues = typeValues(envelope, source.typeBy().fields(), List.of());
    return envelope;
  }

  private Object[] typeValues(Envelope envelope, List<Field> fields, List<String> parent) {
    Object[] struct = new Object[fields.size()];
    for (int i = 0; i < struct.length; i++) {
      Field field = fields.get(i);
      boolean isWhole = parent.isEmpty() && field.name().equals(Envelope.FIELD);
      List<String> at =
          isWhole ? parent : Stream.concat(parent.stream(), Stream.of(field.name())).toList();
      if (field.type().kind() == Type.Kind.STRUCT)
        struct[i] = typeValues(envelope, field.type().fields(), at);
      else if (!path.isEmpty()) {
        PartFinder typeFinder = typeFinders.computeIfAbsent(at, PartFinder::new);
        struct[i] = scalarText(envelope.find(typeFinder), at, typeFinder);
      }
    }
    return struct;
  }

  /** Returns the text of a scalar, or null. The path may go on inside JSON text. */
  private static String scalarText(List<Part> parts, List<String> at, PartFinder finder) {
    Part part = parts.get(0);
    if (part.kind() == Kind.JSON) return TypeByExpression.looseText(part.value());
    if (part.kind() != Kind.STRING && part.kind() != Kind.TEXT) return null;
    String text =
        part.value() instanceof byte[] bytes
            ? textOf(bytes, String.join(".", at))
            : Text.wellFormed((String) part.value());
    if (part.steps() == at.size()) return text;
    if (!text.stripLeading().startsWith("{")) return null;
    return scalarText(finder.inJson(new JsonDocument(text).root, part.steps(), 0), at, finder);
  }

  private static PayloadEvent add(Place place, byte[] bytes, Object writer) {
    if (place.opened.events.size() == PartFinder.MAX_EVENTS) throw PartFinder.tooMany();
    PayloadEvent event = new PayloadEvent(place.envelope, place.depth);
    event.bytes = bytes;
    event.writer = writer;
    place.opened.events.add(event);
    return event;
  }

  private void openParts(List<Part> parts, Place place) {
    place.opened.isList |= parts.contains(Part.LIST);
    for (Part part : parts) {
      switch (part.kind()) {
        case NONE -> add(place, null, null).absence = (String) part.value();
        case JSON -> {
          PayloadEvent event = add(place, null, null);
          event.json = part.value();
          event.connectSchema = part.about();
        }
        case STRING -> {
          String text = JsonScalars.wellFormed((String) part.value(), "");
          openText(text.getBytes(StandardCharsets.UTF_8), part.steps(), place);
        }
        case TEXT -> openText((byte[]) part.value(), part.steps(), place);
        case BYTES -> openBytes((byte[]) part.value(), part.steps(), place);
        case RECORD -> addRecord((byte[]) part.value(), part.about(), place);
        case ANY -> openAny((byte[]) part.value(), (String) part.about(), place);
        case LIST -> {}
      }
    }
  }

  /** A record names its own type, so TYPE BY counts only where it gives one. */
  private void addRecord(byte[] bytes, Object writer, Place place) {
    PayloadEvent event = add(place, bytes, writer);
    if (typeBy != null
        && !CurrentMessage.isJson(writer)
        && typeOutside(place.message, place.envelope) instanceof EventType type) event.type = type;
  }

  private BareVersions ownWriterOf(EventType type) {
    return ownWriters.stream()
        .map(each -> each.named(type.name()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private void openAny(byte[] bytes, String fullName, Place place) {
    EventType found = names.ofRecord(fullName);
    BareVersions writer = found == null ? null : ownWriterOf(found);
    EventType type = names.known(writer == null || writer.isAvro() ? null : found, fullName);
    if (typeOutside(place.message, place.envelope) instanceof EventType said
        && said != type
        && !said.fullName().equals(TypeNames.UNDECLARED))
      throw TypeNames.unknown("TYPE BY gives " + said.name() + ", but the Any holds " + fullName);
    add(place, bytes, writer).type = type;
  }

  private static boolean isBlank(byte each) {
    return each == ' ' || each == '\n' || each == '\r' || each == '\t';
  }

  private static byte[] trimmed(byte[] bytes) {
    boolean hasMark =
        bytes.length >= 3
            && bytes[0] == (byte) 0xef
            && bytes[1] == (byte) 0xbb
            && bytes[2] == (byte) 0xbf;
    int start = hasMark ? 3 : 0;
    int end = bytes.length;
    while (start < end && isBlank(bytes[start])) start++;
    while (start < end && isBlank(bytes[end - 1])) end--;
    return end - start == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, end);
  }

  private static int lineEnd(byte[] text, int from) {
    while (from < text.length && text[from] != '\n') from++;
    return from;
  }

  /** A binary body may begin with a brace too, but hardly ends with one and is UTF-8 as well. */
  private static boolean looksLikeJson(byte[] bytes) {
    if (bytes.length == 0 || (bytes[0] != '{' && bytes[0] != '[')) return false;
    byte[] text = trimmed(bytes);
    return text[text.length - 1] == (bytes[0] == '{' ? '}' : ']')
        && Mismatch.utf8(bytes, 0, bytes.length) != null;
  }

  private void openParsed(Object json, int steps, Place place) {
    openParts(finder.inJson(json, steps, place.depth), place.inside(1));
  }

  private void openText(byte[] whole, int steps, Place place) {
    byte[] text = trimmed(whole);
    // Empty text counts as no payload, since proto3 has no other way to leave a field out.
    if (text.length == 0 && !path.isEmpty()) {
      add(place, null, null).absence = "empty";
      return;
    }
    if (text.length == 0) throw new Rejection("undecodable", "it is empty");
    if (text[0] != '{' && text[0] != '[' && text[0] != '"') {
      openOtherText(new String(text, StandardCharsets.UTF_8), steps, place);
      return;
    }
    boolean isOneLine = lineEnd(text, 0) == text.length;
    if (isOneLine && text[0] == '{' && steps == path.size()) {
      add(place, text, null);
      return;
    }
    Object json;
    try {
      json = JsonDocument.of(text, 0, place.depth).root;
    } catch (Rejection notOne) {
      if (isOneLine) throw notOne;
      openLines(text, steps, place, notOne);
      return;
    }
    if (text[0] == '{' && steps == path.size()) add(place, text, null);
    else openParsed(json, steps, place);
  }

  /** {@code notOne} is the better reason if the first line is no JSON by itself. */
  private void openLines(byte[] text, int steps, Place place, Rejection notOne) {
    try {
      JsonDocument.of(Arrays.copyOf(text, lineEnd(text, 0)), 0);
    } catch (Rejection notLines) {
      throw notOne;
    }
    place.opened.isList = true;
    for (int from = 0; from < text.length; from = lineEnd(text, from) + 1) {
      byte[] line = trimmed(Arrays.copyOfRange(text, from, lineEnd(text, from)));
      if (line.length > 0) openText(line, steps, place);
    }
  }

  private void openOtherText(String text, int steps, Place place) {
    if (text.equals("null")) {
      add(place, null, null).absence = "null";
      return;
    }
    // The message's own bytes are not base64 by any convention.
    byte[] decoded = path.isEmpty() ? null : JsonScalars.fromBase64(text);
    if (decoded == null
        || !(source.payload().hasSchemas()
            || looksLikeJson(trimmed(decoded))
            || Frame.looksFramed(decoded)))
      throw new Rejection(
          "undecodable",
          "the text " + Failures.shown(text) + " is neither a JSON object nor a list of them");
    openBytes(decoded, steps, place.inside(0));
  }

  private void openBytes(byte[] bytes, int steps, Place place) {
    if (looksLikeJson(bytes)) {
      openText(bytes, steps, place);
      return;
    }
    Object said = typeOutside(place.message, place.envelope);
    EventType type = said instanceof EventType known ? known : null;
    BareVersions bare = type != null && steps == path.size() ? ownWriterOf(type) : null;
    Object id = Frame.idOf(bytes);
    if (id != null && !(bare != null && isBare(bytes, id, bare)))
      openFramed(bytes, id, steps, place);
    else if (bare != null) add(place, bytes, bare).type = type;
    else if (type != null || !source.payload().hasSchemas() || looksLikeJson(trimmed(bytes)))
      openText(bytes, steps, place);
    else if (said instanceof Rejection rejection) throw rejection;
    else
      throw TypeNames.unknown(
          "nothing says which type these bytes are: give source " + source.name() + " a TYPE BY");
  }

  /**
   * A bare Avro body begins like a prefix if its first fields are NULL or 0, so the rest has to
   * tell.
   */
  private boolean isBare(byte[] bytes, Object id, BareVersions bare) {
    if (!bare.isAvro() || framedIds.contains(id)) return false;
    if (!bare.fits(bytes)) return !Frame.looksFramed(bytes) && id instanceof Integer;
    if (Frame.looksFramed(bytes)
        && bare.fits(Arrays.copyOfRange(bytes, Frame.ID_BYTES, bytes.length)))
      throw new Rejection(
          "undecodable",
          "the bytes fit both as a bare body and as one that is framed with schema " + id);
    return true;
  }

  private void openFramed(byte[] bytes, Object id, int steps, Place place) {
    frame.read(bytes, null, "value");
    byte[] body = Arrays.copyOfRange(frame.body, frame.bodyStart, frame.body.length);
    framedIds.add(id);
    if (!Frame.isFingerprint(id)) place.opened.schemaIds.add(id);
    if (frame.body != bytes
        && (place.opened.unpackedBytes += body.length) > Frame.MAX_MESSAGE_MIB << 20)
      throw Frame.tooLarge("the unpacked message");
    if (steps == path.size()) addRecord(body, frame.writer, place);
    else if (CurrentMessage.isJson(frame.writer))
      openParsed(JsonDocument.of(body, 0).root, steps, place);
    else
      openParsed(
          new JsonDocument(place.message.asJson(frame.writer, body, 0), place.depth).root,
          steps,
          place);
  }
}
