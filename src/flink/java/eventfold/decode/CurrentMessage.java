package eventfold.decode;

import eventfold.sql.Rejection;
import org.apache.avro.Schema;

/** The message that is being decoded, as expressions see it. */
public final class CurrentMessage {
  Message record;

  /** Null until the event type is known. */
  Plan.EventType type;

  /** The writer's schema, as in {@link Frame#writer}. */
  Object writer;

  byte[] body;
  int bodyStart;

  /** Under PAYLOAD, the event that is being decoded, or whose type is being found. */
  PayloadEvent event;

  /** Null unless the source's FORMAT says that bodies are binary and have no framing. */
  final BareWriters bare;

  private final Frame frame;
  private JsonDocument document;
  private final KeyReader keys;
  private final AvroJson avroJson = new AvroJson();

  CurrentMessage(Plan.Source source, WriterSchemas schemas) {
    this.frame = source.format() == null ? new Frame(schemas, source) : null;
    this.bare = source.bare() == null ? null : new BareWriters(source.bare(), schemas);
    this.keys = new KeyReader(source, schemas, bare == null ? null : bare.key);
  }

  void moveTo(Message next) {
    record = next;
    type = null;
    writer = document = null;
    event = null;
    body = next.value;
    bodyStart = 0;
  }

  /** Takes the framing off the value, if it may have one. */
  void unframe() {
    if (frame == null) return;
    frame.read(record.value, record, "value");
    writer = frame.writer;
    body = frame.body;
    bodyStart = frame.bodyStart;
  }

  static boolean isJson(Object writer) {
    return writer == null || writer instanceof JsonWriterSchema;
  }

  JsonDocument document() {
    return document != null ? document : (document = JsonDocument.of(body, bodyStart));
  }

  public String type() {
    return type == null ? null : type.name();
  }

  public String topic() {
    return record.topic;
  }

  public int partition() {
    return record.partition;
  }

  public long offset() {
    return record.offset;
  }

  public Long timestamp() {
    return record.timestamp();
  }

  /** The record's key, as the source's KEY type. */
  public Object key() {
    return record.key == null ? null : keys.read(record);
  }

  public String header(String name) {
    byte[] value = record.header(name);
    String text = value == null ? null : Mismatch.utf8(value, 0, value.length);
    if (value != null && text == null)
      throw new Rejection("undecodable", "header " + name + " is not valid UTF-8");
    return text;
  }

  /** The whole message, as JSON text. */
  public String message() {
    return isJson(writer) ? document().text() : asJson(writer, body, bodyStart);
  }

  /** The event as JSON text. Without PAYLOAD, as in a TEST, it is the whole message. */
  public String payload() {
    if (event == null) return message();
    if (event.absence != null) return "null";
    return isJson(event.writer) ? event.text() : asJson(event.writer, event.bytes, 0);
  }

  String asJson(Object schema, byte[] bytes, int start) {
    if (schema instanceof BareVersions versions)
      return asJson(versions.writerOf(bytes), bytes, start);
    if (schema instanceof ProtoType message)
      return ProtoReaders.asJson(new ProtoCursor(bytes, start), message);
    return avroJson.read(new AvroCursor().open(bytes, start), (Schema) schema, 0);
  }
}
