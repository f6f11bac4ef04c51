package eventfold.job;

import com.fasterxml.jackson.databind.JsonNode;
import eventfold.decode.Adapter;
import eventfold.decode.Message;
import eventfold.sql.Rejection;
import eventfold.sql.Type.Field;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Table;

/**
 * A table's RETAIN, which keeps out the rows that are already past it. {@code position} is that of
 * its column among the declared ones.
 */
record Retention(long days, String column, int position) implements Serializable {
  private static final long DAY_MS = 86_400_000;

  /** A count of seconds since 1970 that is read in a finer unit lands before this. */
  private static final long MISREAD_BEFORE_MS = 59 * DAY_MS;

  /** Reads the RETAIN that the table stores, as maintenance does. Returns null if it has none. */
  static Retention of(Table table, List<Field> declared) {
    JsonNode stored = TableJson.property(table, "eventfold.retain");
    if (stored.isMissingNode()) return null;
    String column = table.schema().findColumnName(stored.path("field").asInt());
    int position = declared.stream().map(Field::name).toList().indexOf(column);
    return new Retention(stored.path("days").asLong(), column, position);
  }

  /**
   * Returns the rows that stay. A row expires only if its message is that old too. Otherwise its
   * time may be wrong, and this throws a Rejection.
   */
  List<Adapter.Row> screen(List<Adapter.Row> rows, Message message) {
    long cutOffMs = System.currentTimeMillis() - days * DAY_MS;
    List<Adapter.Row> kept = new ArrayList<>(rows.size());
    for (Adapter.Row row : rows) {
      Object time = row.columns()[position];
      // A DATE is kept until the whole day is past the period.
      long rowMs =
          time instanceof Integer date ? (date + 1L) * DAY_MS - 1 : Math.floorDiv((Long) time, 1000);
      if (rowMs >= cutOffMs) kept.add(row);
      else if (message.timeMs() >= cutOffMs) throw tooOld(rowMs);
    }
    return kept;
  }

  private Rejection tooOld(long rowMs) {
    String cause =
        rowMs >= 0 && rowMs < MISREAD_BEFORE_MS
            ? "a time in early 1970 is usually a zero, or seconds that were read as milliseconds"
            : "either the event came that late, or its time is wrong";
    return new Rejection(
        "too_old",
        "%s is %s, and the table retains only %s day%s; %s"
            .formatted(column, Instant.ofEpochMilli(rowMs), days, days == 1 ? "" : "s", cause));
  }
}
