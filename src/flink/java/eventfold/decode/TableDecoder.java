package eventfold.decode;

import eventfold.decode.Plan.EventType;
import eventfold.sql.Rejection;
import eventfold.sql.Type.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.avro.Schema;

/**
 * Turns one source's messages into one table's rows. Readers are built when an event type or a
 * schema is first seen.
 */
public final class TableDecoder {
  private static final Set<String> FAILURES_OF_RULES =
      Set.of("no_rule", "mapping_failed", "rejected_by_rule");

  /** The adapter is null for a type that the table never names. */
  private record TypeReader<Read>(
      Read read, Adapter adapter, List<Field> fields, List<Plan.EnvelopeRead> envelopeReads) {}

  /**
   * The readers for one location in a binary writer's messages. {@code named} is the event type
   * that the record's or message's name gives.
   */
  private record LocationReaders(
      EventType named, Map<EventType, TypeReader<Supplier<Object[]>>> byType) {}

  private final Plan.Source source;
  private final Plan.Table table;
  private final AdapterRegistry adapters;
  private final TypeNames names;
  private final JsonRouting routing;
  private final PayloadOpener opener;
  private final Envelope.Readers envelopeReaders = new Envelope.Readers();
  private final CurrentMessage message;
  private final Map<JsonWriterSchema, JsonRouting.Router> routers = new IdentityHashMap<>();
  private final Map<EventType, TypeReader<Function<Map<?, ?>, Object[]>>> jsonReaders =
      new IdentityHashMap<>();
  private final Map<Object, Body> bodies = new IdentityHashMap<>();
  private final Map<Body.EventLocation, LocationReaders> locations = new IdentityHashMap<>();

  public TableDecoder(
      Plan.Source source, Plan.Table table, AdapterRegistry adapters, WriterSchemas schemas) {
    this.source = source;
    this.table = table;
    this.adapters = adapters;
    this.names = new TypeNames(source);
    this.routing = new JsonRouting(source, names, TypeByExpression.of(source, adapters, names));
    this.opener =
        source.payload() == null ? null : new PayloadOpener(source, names, adapters, schemas);
    this.message = new CurrentMessage(source, schemas);
  }

  /** Returns the event type of the last message, or null if it could not be told. */
  public String type() {
    return message.type();
  }

  /** Returns the message's rows, or none if it is ignored. Throws a Rejection to reject it. */
  public List<Adapter.Row> decode(Message record) {
    message.moveTo(record);
    if (record.value.length > Frame.MAX_MESSAGE_MIB << 20) throw Frame.tooLarge("the message");
    if (opener != null) return decodePayloads();
    if (message.bare != null) return decodeBare(typeByMeta());
    message.unframe();
    if (!CurrentMessage.isJson(message.writer))
      return decodeBinary(message.writer, message.body, message.bodyStart, typeByMeta());
    return decodeJson(routerOf(message.writer), message.document().root, null);
  }

  /** Decodes plain JSON as the named type, whatever the message says, as a TEST's GIVEN does. */
  public List<Adapter.Row> decodeAs(String type, Message record) {
    message.moveTo(record);
    return decodeJson(routing.asType(names.named(type)), message.document().root, null);
  }

  private JsonRouting.Router routerOf(Object writer) {
    return routers.computeIfAbsent((JsonWriterSchema) writer, routing::router);
  }

  private List<Adapter.Row> decodeBare(EventType given) {
    try {
      return decodeBinary(message.bare.of(given), message.body, 0, given);
    } catch (Rejection rejection) {
      if (!rejection.reason.equals("undecodable") || !Frame.looksFramed(message.record.value))
        throw rejection;
      throw new Rejection(
          rejection.reason,
          rejection.getMessage() + "; if a Schema Registry frames the messages, leave FORMAT out");
    }
  }

  /** An event's index is its place in the list. Under UNNEST it takes one for each element. */
  private List<Adapter.Row> decodePayloads() {
    PayloadOpener.Opened opened = opener.open(message);
    List<Adapter.Row> rows = new ArrayList<>();
    Set<String> types = new HashSet<>();
    int nextIndex = 0;
    try {
      for (int place = 0; place < opened.events.size(); place++) {
        List<Adapter.Row> own;
        try {
          own = decodeEvent(opened.events.get(place), opened.isList ? place : -1);
        } finally {
          types.add(message.type());
        }
        for (Adapter.Row row : own)
          rows.add(new Adapter.Row(nextIndex + row.index(), row.columns(), message.type()));
        nextIndex += own.isEmpty() ? 1 : own.get(own.size() - 1).index() + 1;
      }
      return rows;
    } finally {
      if (types.size() > 1) message.type = null;
    }
  }

  private List<Adapter.Row> decodeEvent(PayloadEvent event, int place) {
    message.type = null;
    message.event = event;
    try {
      if (event.absence != null) return decodeEnvelopeAlone(event);
      if (CurrentMessage.isJson(event.writer))
        return decodeJson(routerOf(event.writer), event.json(), event.connectSchema);
      return decodeBinary(
          event.writer, event.bytes, 0, event.type != null ? event.type : typeByMeta());
    } catch (Rejection rejection) {
      boolean namesItsPlace = FAILURES_OF_RULES.contains(rejection.reason) || event.absence != null;
      throw place < 0 && namesItsPlace
          ? rejection
          : PayloadOpener.inLayer(rejection, opener.layerName(place));
    }
  }

  /** With no payload, the rules apply until one reads a field of it. */
  private List<Adapter.Row> decodeEnvelopeAlone(PayloadEvent event) {
    String absence = opener.layerName(-1) + " is " + event.absence;
    Object said = opener.typeOutside(message, event.envelope);
    message.event = event;
    if (said instanceof Rejection why)
      throw new Rejection(why.reason, absence + ", and " + why.getMessage());
    if (!(said instanceof EventType type)) throw new Rejection("schema_mismatch", absence);
    TypeReader<Object> typed = typeReader(message.type = type, fields -> null);
    if (typed.adapter == null) return List.of();
    Object[] fields = new Object[typed.fields.size()];
    Arrays.fill(
        fields,
        new Rejection("schema_mismatch", absence + ", and a rule of " + type.name() + " reads it"));
    for (Plan.EnvelopeRead read : typed.envelopeReads)
      for (int place : read.places()) fields[place] = null;
    return adapt(typed, fields);
  }

  private List<Adapter.Row> adapt(TypeReader<?> typed, Object[] fields) {
    for (Plan.EnvelopeRead read : typed.envelopeReads) {
      if (read.isFallback() && fields[read.places().get(0)] != null) continue;
      Object[] values = message.event.envelope.read(read.fields(), envelopeReaders);
      for (int i = 0; i < read.places().size(); i++)
        fields[read.places().get(i)] = read.isWhole() ? values : values[i];
    }
    return typed.adapter.adapt(fields, message);
  }

  /**
   * Returns the type by a TYPE BY that reads no fields, or null. A binary body's fields cannot be
   * read before its type is known, so otherwise its record's name decides.
   */
  private EventType typeByMeta() {
    boolean applies = routing.expression() != null && source.typeBy().fields().isEmpty();
    return applies ? routing.expression().typeOf(null, message) : null;
  }

  private <Read> TypeReader<Read> typeReader(EventType type, Function<List<Field>, Read> reader) {
    String name = type.fullName().equals(TypeNames.UNDECLARED) ? TypeNames.UNDECLARED : type.name();
    Adapter adapter = adapters.find(table.name(), source.name(), name);
    if (adapter == null) return new TypeReader<>(null, null, List.of(), List.of());
    List<Field> fields = table.reads().get(source.name()).get(name);
    var envelopeReads = table.envelopeReads().getOrDefault(source.name(), Map.of());
    return new TypeReader<>(
        reader.apply(fields), adapter, fields, envelopeReads.getOrDefault(name, List.of()));
  }

  private List<Adapter.Row> decodeJson(
      JsonRouting.Router router, Object json, Object connectSchema) {
    if (!(json instanceof Map<?, ?> object)) return JsonScalars.mustBe(json, "", "a JSON object");
    JsonRouting.Routed routed = router.route(object, message);
    var typed =
        jsonReaders.computeIfAbsent(
            message.type = routed.type(),
            type -> typeReader(type, fields -> JsonEvents.reader(fields, type)));
    if (typed.adapter == null) return List.of();
    Object schema = routed.body() == json ? connectSchema : null;
    return adapt(
        typed, typed.read.apply(ConnectTypes.respelled(routed.body(), schema, typed.fields)));
  }

  @SuppressWarnings("unchecked")
  private List<Adapter.Row> decodeBinary(Object writer, byte[] bytes, int start, EventType given) {
    if (writer instanceof BareVersions versions) {
      Function<Object, Object[]> read =
          version -> {
            if (message.event == null) message.writer = version;
            List<Adapter.Row> rows = decodeBinary(version, bytes, 0, given);
            // Each row stores the type, so that must agree too.
            return new Object[] {rows, rows.isEmpty() ? null : message.type()};
          };
      return (List<Adapter.Row>) versions.agreedResult("body", bytes, read)[0];
    }
    Body.EventLocation location = bodies.computeIfAbsent(writer, this::bodyOf).find(bytes, start);
    LocationReaders readers =
        locations.computeIfAbsent(
            location,
            each -> new LocationReaders(names.ofRecord(each.fullName()), new IdentityHashMap<>()));
    message.type = given != null ? given : names.known(readers.named, location.fullName());
    var typed =
        readers.byType.computeIfAbsent(
            message.type,
            type -> typeReader(type, fields -> location.reader(fields, type.envelopeFields())));
    return typed.adapter == null ? List.of() : adapt(typed, typed.read.get());
  }

  private Body bodyOf(Object writer) {
    String union = source.typeBy().union();
    return writer instanceof Schema schema
        ? new AvroBody(schema, union)
        : new ProtoBody((ProtoType) writer, union);
  }
}
