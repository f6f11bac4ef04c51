package eventfold.job;

import java.util.OptionalLong;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Detects that another tool has rolled a table back. That leaves the properties as they were, so
 * they are then ahead of the snapshots. The job's next commit would hide it for good.
 */
final class Rollback {
  private Rollback() {}

  static void requireNone(String name, TableMetadata table) {
    boolean isRejects = table.properties().containsKey("eventfold.rejects.of");
    String counter = isRejects ? "eventfold.rejects.applied" : "eventfold.commits";
    if (!lacksCheckpoints(table, counter) && !lacksCounted(table, counter)) return;
    throw new UserError(
            "Table %s was rolled back, so it lacks what was committed to it."
                + " eventfold status says how to undo that, or to accept it.",
            name)
        .fatal();
  }

  /**
   * Whether one of the sink's commits was undone. That cannot be told if only other tools'
   * snapshots are left.
   */
  private static boolean lacksCheckpoints(TableMetadata table, String counter) {
    long last = FencedOperations.lastCheckpoint(table.properties());
    if (last == 0) return false;
    OptionalLong held = newest(table, FencedOperations.SINK_CHECKPOINT);
    if (held.isPresent()) return held.getAsLong() < last;
    return table.currentSnapshot() == null || newest(table, counter).isPresent();
  }

  /** Whether one of eventfold's own commits, such as an erasure, was undone. */
  private static boolean lacksCounted(TableMetadata table, String counter) {
    long count = table.propertyAsLong(counter, 0);
    OptionalLong held = newest(table, counter);
    if (held.isPresent()) return held.getAsLong() != count;
    long current = table.currentSnapshot() == null ? 0 : table.currentSnapshot().sequenceNumber();
    return count > 0
        && table.snapshots().stream()
            .filter(each -> each.sequenceNumber() > current)
            .anyMatch(each -> Long.toString(count).equals(each.summary().get(counter)));
  }

  /** The key's value in the current snapshot's summary, or else in its nearest ancestor's. */
  private static OptionalLong newest(TableMetadata table, String key) {
    Snapshot each = table.currentSnapshot();
    while (each != null && !each.summary().containsKey(key))
      each = each.parentId() == null ? null : table.snapshot(each.parentId());
    return each == null
        ? OptionalLong.empty()
        : OptionalLong.of(Long.parseLong(each.summary().get(key)));
  }
}
