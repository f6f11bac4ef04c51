package eventfold.job;

import eventfold.adapters.Adapters;
import eventfold.decode.Adapter;
import eventfold.decode.Message;
import eventfold.decode.NamedSchemas;
import eventfold.decode.Plan;
import eventfold.decode.TableDecoder;
import eventfold.decode.WriterSchemas;
import eventfold.sql.Rejection;
import eventfold.sql.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.apache.iceberg.Table;

/**
 * Accounts for each message of one source in one table: as rows, as a reject or as a counted skip.
 * In an archive, each message is one row.
 */
final class MessageMapper extends ProcessFunction<Message, RowData>
    implements CheckpointedFunction {
  private static final long serialVersionUID = 1;
  private static final int MAX_REJECT_MESSAGE_LENGTH = 2000;

  private final Settings settings;
  private final Target target;
  private final String source;
  private final Map<String, String> topicIds;

  private transient RestoreGuard restoreGuard;
  private transient RegistryGuard registryGuard;
  private transient ErasureGuard erasureGuard;
  private transient WarehouseLoader loader;
  private transient Plan.Table table;
  private transient NamedSchemas namedSchemas;
  private transient ReadPositions positions;
  private transient ListState<String> savedPositions;
  private transient TableDecoder decoder;
  private transient RowConverter rows;
  private transient RowConverter rejects;
  private transient GenericRowData row;
  private transient Counter mapped;
  private transient Counter ignored;
  private transient Counter rejected;
  private transient Counter tombstones;
  private transient Counter erased;
  private transient Counter expired;

  MessageMapper(Settings settings, Target target, String source, Map<String, String> topicIds) {
    this.settings = settings;
    this.target = target;
    this.source = source;
    this.topicIds = topicIds;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    restoreGuard = new RestoreGuard(context, settings, target.name(), topicIds);
    savedPositions =
        context
            .getOperatorStateStore()
            .getUnionListState(new ListStateDescriptor<>("positions", Types.STRING));
    positions = new ReadPositions();
    // One task checks for all, since no checkpoint completes without it.
    if (getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() > 0) return;
    positions.restore(savedPositions.get());
    try {
      positions.requireIntact(settings.kafka, restoreGuard::topicId);
    } catch (UserError error) {
      throw error.fatal();
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    followWarehouse();
    restoreGuard.snapshot();
    savedPositions.update(positions.save());
  }

  /** Throws rather than let a checkpoint hold what was dropped or erased meanwhile. */
  private void followWarehouse() throws IOException {
    try {
      Table newest = loader.loadTable();
      target.requireUnchanged(newest, table);
      erasureGuard.refresh(newest);
    } catch (UserError error) {
      throw error.fatal();
    }
  }

  @Override
  public void open(OpenContext context) throws IOException {
    Plan plan = Plan.load();
    table = plan.tables().get(target.name());
    WriterSchemas schemas = new WriterSchemas(settings.registry(), plan);
    Supplier<TableDecoder> newDecoder =
        () -> new TableDecoder(plan.sources().get(source), table, new Adapters(), schemas);
    decoder = newDecoder.get();
    namedSchemas = new NamedSchemas(plan.sources().get(source), new Adapters(), schemas);
    loader = new WarehouseLoader(settings, target.name());
    erasureGuard = new ErasureGuard(settings, restoreGuard::topicId);
    followWarehouse();
    registryGuard = new RegistryGuard(settings, newDecoder);
    rows = new RowConverter(table.columns(), target.rows().asStruct(), target.name());
    rejects =
        new RowConverter(
            plan.rejectColumns(), target.rejects().asStruct(), target.name() + Plan.REJECTS_SUFFIX);
    row = rows.newRow();
    MetricGroup metrics = getRuntimeContext().getMetricGroup().addGroup("eventfold");
    mapped = metrics.counter("mapped");
    ignored = metrics.counter("ignored");
    rejected = metrics.counter("rejected");
    tombstones = metrics.counter("tombstones");
    erased = metrics.counter("erased");
    expired = metrics.counter("expired");
  }

  @Override
  public void close() throws IOException {
    if (loader != null) loader.close();
    if (erasureGuard != null) erasureGuard.close();
  }

  @Override
  public void processElement(Message message, Context context, Collector<RowData> out) {
    positions.note(message.topic, message.partition, message.offset + 1, message.leaderEpoch);
    if (!erasureGuard.take(message)) {
      erased.inc();
      return;
    }
    if (message.value == null && !table.isArchive()) {
      tombstones.inc();
      return;
    }
    List<Adapter.Row> made;
    List<Adapter.Row> kept;
    try {
      made = table.isArchive() ? List.of(archived(message)) : decoder.decode(message);
      kept = target.retention() == null ? made : target.retention().screen(made, message);
    } catch (Rejection rejection) {
      registryGuard.check(message.topic, rejection);
      rejected.inc();
      context.output(
          target.rejected(),
          withOrigin(
              rejects,
              rejects.newRow(),
              new Adapter.Row(0, rejectOf(rejection, message)),
              message));
      return;
    }
    registryGuard.check(message.topic, null);
    (made.isEmpty() ? ignored : kept.isEmpty() ? expired : mapped).inc();
    for (Adapter.Row each : kept) out.collect(withOrigin(rows, row, each, message));
  }

  private RowData withOrigin(
      RowConverter converter, GenericRowData into, Adapter.Row made, Message message) {
    Object[] origin = {
      made.type() != null ? made.type() : decoder.type(),
      message.topic,
      restoreGuard.topicId(message.topic),
      message.partition,
      message.offset,
      made.index(),
      message.timestamp(),
    };
    return converter.fill(converter.fill(into, 0, made.columns()), made.columns().length, origin);
  }

  private static List<Object[]> headersOf(Message message) {
    return IntStream.range(0, message.headerNames.length)
        .mapToObj(i -> new Object[] {message.headerNames[i], message.headerValues[i]})
        .toList();
  }

  /** The archive's last column is only for the records of files, so it is NULL here. */
  private Adapter.Row archived(Message message) {
    String valueSchema = namedSchemas.ofValue(message);
    Object[] columns = {
      message.timeMs() * 1000,
      message.key,
      message.value,
      headersOf(message),
      namedSchemas.ofKey(message),
      valueSchema,
      null,
    };
    return new Adapter.Row(0, columns);
  }

  private static Object[] rejectOf(Rejection rejection, Message message) {
    String text = rejection.getMessage();
    return new Object[] {
      rejection.reason,
      Text.wellFormed(text.substring(0, Math.min(text.length(), MAX_REJECT_MESSAGE_LENGTH))),
      System.currentTimeMillis() * 1000,
      message.key,
      message.value,
      headersOf(message),
    };
  }
}
