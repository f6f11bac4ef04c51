package eventfold.decode;

/** An event inside a message. */
final class PayloadEvent {
  final Envelope envelope;
  private final int depth;

  /** As in {@link Frame#writer}. */
  Object writer;

  /** Null for JSON that has been parsed already. */
  byte[] bytes;

  Object json;
  Object connectSchema;

  /** Null where the body has to tell. */
  Plan.EventType type;

  /** Set if the envelope has no payload: "null" or "missing". */
  String absence;

  PayloadEvent(Envelope envelope, int depth) {
    this.envelope = envelope;
    this.depth = depth;
  }

  Object json() {
    return json != null ? json : (json = JsonDocument.of(bytes, 0, depth).root);
  }

  String text() {
    return bytes == null
        ? JsonScalars.jsonText(json, "", 0)
        : JsonDocument.of(bytes, 0, depth).text();
  }
}
