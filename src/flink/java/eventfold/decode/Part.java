package eventfold.decode;

/**
 * What an envelope holds at a path, in terms that all formats share. {@code steps} counts the names
 * of the path that have been followed, and the rest of the path lies inside the part.
 *
 * <p>{@code value} is why there is none, a String, parsed JSON, or bytes. {@code about} is the
 * schema that Kafka Connect sent with JSON, a record's writer, or the full name in an Any.
 */
record Part(Kind kind, int steps, Object value, Object about) {
  enum Kind {
    NONE,
    STRING,
    JSON,
    TEXT,
    BYTES,
    RECORD,
    ANY,
    /** Stands before the items of a list, of which there may be none. */
    LIST
  }

  static final Part LIST = new Part(Kind.LIST, 0, null, null);

  static Part none(String why, int steps) {
    return new Part(Kind.NONE, steps, why, null);
  }

  /** What must be equal for two versions of a schema to agree. */
  Object[] members() {
    return new Object[] {kind, steps, kind == Kind.JSON ? value.toString() : value, about};
  }
}
