package eventfold.sql;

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
   * One row's columns, without those of its origin. {@code index} is its position under UNNEST,
   * else 0.
   */
  record Row(int index, Object[] columns) {}

  /**
   * {@code fields} are those that the rules read. No rows means ignored. It throws a Rejection to
   * reject.
   */
  List<Row> adapt(Object[] fields, Meta meta);

  /**
   * A decoder leaves a Rejection in the place of text that is not UTF-8, which matters only if a
   * rule asks.
   */
  static Object field(Object[] fields, int index) {
    if (fields[index] instanceof Rejection rejection) throw rejection;
    return fields[index];
  }
}
