package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;
import eventfold.sql.Rejection;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.InflaterInputStream;

/**
 * Takes the framing off a key, a value or a payload: Confluent's, Apicurio's or AWS Glue's, or
 * Avro's single-object encoding. An id is an Integer, a UUID, or text that begins with its kind.
 */
final class Frame {
  static final int MAX_MESSAGE_MIB = 16;
  static final int ID_BYTES = 5;
  private static final int GUID_BYTES = 17;
  private static final int LONG_ID_BYTES = 9;
  private static final int GLUE_BYTES = 18;
  private static final int FINGERPRINT_BYTES = 10;
  private static final String FINGERPRINT = "fingerprint:";

  /**
   * The writer's schema: an Avro Schema, a JsonWriterSchema, a ProtoType or BareVersions. Null if
   * the body is plain JSON.
   */
  Object writer;

  byte[] body;
  int bodyStart;
  private final WriterSchemas schemas;
  private final JsonNode fingerprints;
  private final Map<String, BareVersions> ownSchemas = new HashMap<>();
  private int position;

  Frame(WriterSchemas schemas, Plan.Source source) {
    this.schemas = schemas;
    this.fingerprints = source.fingerprints();
  }

  private static Object confluentIdOf(byte[] bytes) {
    ByteBuffer block = ByteBuffer.wrap(bytes);
    if (bytes.length >= ID_BYTES && bytes[0] == 0) return block.getInt(1);
    return bytes.length >= GUID_BYTES && bytes[0] == 1
        ? new UUID(block.getLong(1), block.getLong(9))
        : null;
  }

  /** Returns the id at the start of the bytes, or null. No JSON text begins as a framing does. */
  static Object idOf(byte[] bytes) {
    Object id = confluentIdOf(bytes);
    ByteBuffer block = ByteBuffer.wrap(bytes);
    if (id != null)
      return id.equals(0) && bytes.length >= LONG_ID_BYTES ? "id:" + block.getLong(1) : id;
    if (bytes.length >= GLUE_BYTES && bytes[0] == 3 && (bytes[1] == 0 || bytes[1] == 5))
      return "glue:" + new UUID(block.getLong(2), block.getLong(10));
    return bytes.length >= FINGERPRINT_BYTES && bytes[0] == (byte) 0xc3 && bytes[1] == 1
        ? FINGERPRINT + HexFormat.of().formatHex(bytes, 2, FINGERPRINT_BYTES)
        : null;
  }

  /** Returns the id that a header gives for the "key" or the "value", or null. */
  static Object idInHeaders(Message message, String part) {
    if (message.headerNames.length == 0) return null;
    byte[] header = message.header("__" + part + "_schema_id");
    if (header != null) {
      Object id = confluentIdOf(header);
      if (id != null) return id;
      throw undecodable("the schema id header holds neither an id nor a GUID");
    }
    for (String kind : List.of("globalId", "contentId")) {
      header = message.header("apicurio." + part + "." + kind);
      if (header == null) continue;
      if (header.length == Long.BYTES) return kind + ":" + ByteBuffer.wrap(header).getLong();
      throw undecodable("Apicurio's " + kind + " header is not 8 bytes long");
    }
    return null;
  }

  static boolean isFingerprint(Object id) {
    return id instanceof String text && text.startsWith(FINGERPRINT);
  }

  /** Whether a bare body, which can begin with any bytes, more likely begins with a schema id. */
  static boolean looksFramed(byte[] bytes) {
    Object id = idOf(bytes);
    if (id instanceof String text && !text.startsWith("id:")) return true;
    long number =
        id instanceof String text
            ? Long.parseLong(text.substring("id:".length()))
            : id instanceof Integer small ? small : 0;
    return number > 0 && number < 1 << 24;
  }

  private static Rejection undecodable(String problem) {
    return new Rejection("undecodable", problem);
  }

  /** {@code message} is null for a payload, since the headers are about its envelope. */
  void read(byte[] bytes, Message message, String part) {
    body = bytes;
    writer = null;
    bodyStart = position = 0;
    Object id = message == null ? null : idInHeaders(message, part);
    if (id instanceof String) readApicurioHeaders(id, message, part);
    else if (id != null) readConfluent(id, message.header("__" + part + "_schema_id"), false);
    else if ((id = idOf(bytes)) instanceof String text) readNamed(text);
    else if (id != null) readConfluent(id, bytes, true);
  }

  private void readConfluent(Object id, byte[] block, boolean isPrefix) {
    position = id instanceof UUID ? GUID_BYTES : ID_BYTES;
    writer = schemas.get(id);
    if (writer instanceof ProtoFile file) {
      writer = isPrefix ? messageAfterName(file) : null;
      if (writer == null) writer = messageAt(file.top, block);
    }
    if (isPrefix) bodyStart = position;
  }

  private void readApicurioHeaders(Object id, Message message, String part) {
    writer = schemas.get(id);
    if (writer instanceof ProtoFile file) {
      byte[] name = message.header("apicurio.protobuf.type" + (part.equals("key") ? ".key" : ""));
      List<ProtoType> all = file.top.nested;
      writer =
          name != null
              ? messageNamed(file, new String(name, StandardCharsets.UTF_8))
              : all.size() == 1 ? all.get(0) : null;
      if (writer == null) throw undecodable("no header names one of the schema's messages");
    } else if (Arrays.equals(
        message.header("apicurio." + part + ".encoding"),
        "JSON".getBytes(StandardCharsets.UTF_8))) {
      writer = null;
    }
  }

  private void readNamed(String id) {
    if (isFingerprint(id)) {
      writer = ownSchema(id.substring(FINGERPRINT.length()));
      body = Arrays.copyOfRange(body, FINGERPRINT_BYTES, body.length);
      return;
    }
    writer = schemas.get(id);
    boolean isGlue = id.startsWith("glue:");
    position = isGlue ? GLUE_BYTES : LONG_ID_BYTES;
    if (isGlue && body[1] != 0) inflate();
    if (writer instanceof ProtoFile file) {
      writer = isGlue ? messageInOrder(file) : messageAfterName(file);
      if (writer == null)
        throw undecodable("no name of a Protobuf message follows the schema's id");
    }
    bodyStart = position;
  }

  private BareVersions ownSchema(String fingerprint) {
    if (fingerprints == null || !fingerprints.has(fingerprint)) {
      throw new Rejection(
          "unknown_schema",
          "no Avro schema of the source has the fingerprint %s; add the writer's version to SCHEMAS"
              .formatted(fingerprint));
    }
    return ownSchemas.computeIfAbsent(
        fingerprint, key -> BareWriters.versionsOf(fingerprints.get(key), schemas));
  }

  private void inflate() {
    var packed = new ByteArrayInputStream(body, position, body.length - position);
    try (var unpacked = new InflaterInputStream(packed)) {
      body = unpacked.readNBytes((MAX_MESSAGE_MIB << 20) + 1);
    } catch (IOException error) {
      throw undecodable(
          "the body after AWS Glue's framing cannot be unpacked: " + error.getMessage());
    }
    if (body.length > MAX_MESSAGE_MIB << 20) throw tooLarge("the unpacked message");
    position = 0;
  }

  static Rejection tooLarge(String what) {
    return new Rejection("too_large", what + " is over the limit of " + MAX_MESSAGE_MIB + " MiB");
  }

  private static ProtoType messageNamed(ProtoFile file, String name) {
    return file.top.nested.stream()
        .filter(each -> each.name().equals(name))
        .findFirst()
        .orElse(null);
  }

  /** Apicurio writes a short message whose one field is the name. Returns null if there is none. */
  private ProtoType messageAfterName(ProtoFile file) {
    if (position + 3 > body.length || body[position + 1] != 0x0a) return null;
    int length = body[position + 2] & 255;
    int end = position + 3 + length;
    if ((body[position] & 255) != length + 2 || end > body.length) return null;
    ProtoType message =
        messageNamed(file, new String(body, position + 3, length, StandardCharsets.UTF_8));
    if (message != null) position = end;
    return message;
  }

  /** The name of the message that Protobuf's compiler makes for a map. */
  private static String entryName(String field) {
    StringBuilder name = new StringBuilder();
    for (String word : field.split("_"))
      if (!word.isEmpty())
        name.append(Character.toUpperCase(word.charAt(0))).append(word.substring(1));
    return name + "Entry";
  }

  /** AWS Glue numbers all of a file's messages, and its maps' entries, by their full names. */
  private ProtoType messageInOrder(ProtoFile file) {
    List<ProtoType> all = new ArrayList<>(file.top.nested);
    for (int i = 0; i < all.size(); i++) all.addAll(all.get(i).nested);
    for (ProtoType message : List.copyOf(all))
      for (ProtoType.Field field : message.fields)
        if (field.isMap() && !message.nested.contains(field.type))
          all.add(new ProtoType("entry", message.fullName + "." + entryName(field.name)));
    all.sort(Comparator.comparing(message -> message.fullName));
    ProtoCursor cursor = new ProtoCursor(body, position);
    long index = cursor.varint();
    body = cursor.rest();
    position = 0;
    if (index >= 0 && index < all.size() && all.get((int) index).isMessage())
      return all.get((int) index);
    throw undecodable(
        "AWS Glue's framing names message " + index + " where there are " + all.size());
  }

  /**
   * Follows the message indexes: a count, then that many indexes, the outermost first. A count of
   * zero stands for the first message.
   */
  private ProtoType messageAt(ProtoType message, byte[] block) {
    int count = nextIndex(block);
    for (int level = 0; level < Math.max(1, count); level++) {
      int index = count == 0 ? 0 : nextIndex(block);
      if (index >= message.nested.size())
        throw badIndexes("name message " + index + " where there are " + message.nested.size());
      message = message.nested.get(index);
    }
    return message;
  }

  private int nextIndex(byte[] block) {
    int zigzag = 0;
    for (int shift = 0, next = 128; next > 127; shift += 7) {
      if (position >= block.length) throw badIndexes("are missing");
      if (shift > 21) throw badIndexes("are too large");
      next = block[position++] & 255;
      zigzag |= (next & 127) << shift;
    }
    if ((zigzag & 1) == 1) throw badIndexes("are negative");
    return zigzag >> 1;
  }

  private static Rejection badIndexes(String problem) {
    return new Rejection(
        "undecodable", "the Protobuf message indexes after the schema id " + problem);
  }
}
