package eventfold.decode;

import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Schema;

/**
 * An envelope around events: the message itself, an item of its array, or a CloudEvent's headers.
 */
final class Envelope {
  /** The field that holds all of an envelope's fields. */
  static final String FIELD = "$envelope";

  /** The readers that have been built, by the fields that they read and then by writer. */
  static final class Readers {
    private final Map<List<Field>, Map<Object, Function<Envelope, Object[]>>> built =
        new IdentityHashMap<>();
  }

  /** Null for JSON. */
  private final Object writer;

  private final byte[] bytes;
  private final int start;
  private final Object json;

  /** The text of each path that TYPE BY reads. */
  Object[] typeValues;

  Envelope(Object writer, byte[] bytes, int start, Object json) {
    this.writer = writer;
    this.bytes = bytes;
    this.start = start;
    this.json = json;
  }

  List<Part> find(PartFinder finder) {
    return writer == null ? finder.inJson(json, 0, 0) : finder.inBinary(writer, bytes, start);
  }

  Object[] read(List<Field> fields, Readers readers) {
    var byWriter = readers.built.computeIfAbsent(fields, each -> new IdentityHashMap<>());
    Function<Object, Object[]> read =
        version -> byWriter.computeIfAbsent(version, each -> reader(each, fields)).apply(this);
    return writer instanceof BareVersions versions
        ? versions.agreedResult("body", bytes, read)
        : read.apply(writer);
  }

  private static Function<Envelope, Object[]> reader(Object writer, List<Field> fields) {
    if (writer instanceof ProtoType message) {
      var read = ProtoReaders.fields(message, fields, field -> true, "");
      return envelope -> {
        Object[] struct = new Object[fields.size()];
        read.accept(new ProtoCursor(envelope.bytes, envelope.start), struct);
        return checked(struct);
      };
    }
    if (writer instanceof Schema schema) {
      if (schema.getType() != Schema.Type.RECORD)
        return envelope -> Mismatch.of("", "is no Avro record, and so has no fields");
      var read = AvroReaders.struct(schema.getFields(), fields, field -> schema.getFields(), "");
      return envelope -> checked(read.apply(new AvroCursor().open(envelope.bytes, envelope.start)));
    }
    var read = new JsonReaders(false).value(Type.struct(fields), false, "");
    return envelope ->
        (Object[])
            read.apply(
                envelope.json instanceof Map<?, ?> object
                    ? ConnectTypes.respelled(object, null, fields)
                    : envelope.json);
  }

  /** Throws the Rejection that a reader has stored for text that is not UTF-8. */
  private static Object[] checked(Object[] struct) {
    for (int i = 0; i < struct.length; i++) Adapter.field(struct, i);
    return struct;
  }
}
