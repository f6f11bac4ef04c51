package eventfold.decode;

import eventfold.sql.Rejection;
import java.util.List;

/**
 * One table's rules for one event type.
 *
 * <p>INT and DATE are Integer; BIGINT, TIME and the timestamps are Long, the last three in
 * microseconds; a DECIMAL is a BigDecimal at its type's scale; STRING, ENUM, UUID and JSON are
 * String; BYTES is byte[]; a STRUCT is an Object[] in the order of its fields; a list is a List and
 * a MAP is a Map.
 */
public interface Adapter {
  /**
   * One row, without its origin columns. {@code index} is its position in its message. {@code type}
   * is its event's under PAYLOAD, where a message may hold several, and else null.
   */
  record Row(int index, Object[] columns, String type) {
    public Row(int index, Object[] columns) {
      this(index, columns, null);
    }
  }

  /**
   * Returns an event's rows, or none if it is ignored. Throws a Rejection to reject it. Only the
   * {@code fields} that the rules read are filled.
   */
  List<Row> adapt(Object[] fields, CurrentMessage meta);

  /** Returns a field, or throws the Rejection that a decoder stored there for invalid UTF-8. */
  static Object field(Object[] fields, int index) {
    if (fields[index] instanceof Rejection rejection) throw rejection;
    return fields[index];
  }
}
