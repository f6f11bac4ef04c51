package eventfold.job;

import eventfold.decode.Message;
import eventfold.decode.Plan;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.OutputTag;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DistributionMode;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.kafka.clients.admin.AdminClient;

/**
 * The Flink job. It reads Kafka, runs the adapters, and writes the tables, rejects and archives.
 */
public final class Job {
  private final StreamExecutionEnvironment env;
  private final Settings settings;
  private final Plan plan = Plan.load();

  public Job(StreamExecutionEnvironment env, Settings settings) {
    this.env = env;
    this.settings = settings;
  }

  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    new Job(env, new Settings(args)).build();
    env.execute("eventfold");
  }

  /** Adds the job's operators to the environment, without writing anything. */
  public void build() throws IOException {
    configure();
    SaslProvider.install();
    // Check the registry's settings at submission, so that a mistake does not fail a task later.
    settings.registry();
    try (AdminClient admin = AdminClient.create(settings.kafka)) {
      for (Plan.Table table : plan.tables().values()) {
        try (WarehouseLoader rows = new WarehouseLoader(settings, table.name());
            WarehouseLoader rejects =
                new WarehouseLoader(settings, table.name() + Plan.REJECTS_SUFFIX)) {
          addTable(admin, table, rows.loadTable(), rejects.loadTable());
        }
      }
    }
  }

  /** An argument overrides the cluster's configuration, which overrides the default. */
  private void configure() {
    var cluster = env.getConfiguration();
    if (cluster.getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY).isEmpty()
        && !settings.isBounded()) {
      throw new UserError(
          "Only checkpoints record how far the job has read, so they must outlive it. Set"
              + " execution.checkpointing.dir, as in flink run"
              + " -Dexecution.checkpointing.dir=s3://bucket/checkpoints.");
    }
    Configuration own =
        new Configuration()
            .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
            .set(PipelineOptions.OBJECT_REUSE, true)
            .set(PipelineOptions.GENERIC_TYPES, false)
            // Maintenance and erasures rely on how few checkpoints can hold uncommitted rows.
            .set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, 1)
            .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
            .set(
                CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE, CheckpointingMode.EXACTLY_ONCE)
            .set(
                CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
                ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION)
            .set(
                CheckpointingOptions.CHECKPOINTING_INTERVAL,
                settings
                    .duration("--checkpoint-interval")
                    .or(() -> cluster.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL))
                    .orElse(Duration.ofSeconds(60)));
    Duration interval = own.get(CheckpointingOptions.CHECKPOINTING_INTERVAL);
    if (interval.toMillis() < 10)
      throw new UserError("Give --checkpoint-interval at least 10ms: only checkpoints commit.");
    own.set(
        CheckpointingOptions.MIN_PAUSE_BETWEEN_CHECKPOINTS,
        settings
            .duration("--checkpoint-pause")
            .or(() -> cluster.getOptional(CheckpointingOptions.MIN_PAUSE_BETWEEN_CHECKPOINTS))
            .orElse(interval.dividedBy(2)));
    env.configure(own);
    settings.parallelism().ifPresent(env::setParallelism);
  }

  /**
   * Each table reads Kafka for itself, so each has its own offsets and one that is added later
   * starts afresh.
   */
  private void addTable(AdminClient admin, Plan.Table table, Table rows, Table rejects) {
    if (!"flink".equals(rows.properties().get("eventfold.runtime"))) {
      throw new UserError(
          "Table %s is not Flink's. Run eventfold handover first, which stops every run.",
          table.name());
    }
    Topics.requireKnown(
        table.sources().stream().map(plan.sources()::get).map(Topics::of).toList(), rows);
    // The constructors throw if the stored tables do not fit the mappings.
    new RowConverter(table.columns(), rows.schema().asStruct(), rows.name());
    new RowConverter(plan.rejectColumns(), rejects.schema().asStruct(), rejects.name());

    OutputTag<RowData> rejected = new OutputTag<>("rejects", typeOf(rejects));
    Retention retention = Retention.of(rows, table.columns());
    Target target = new Target(table.name(), rows.schema(), rejects.schema(), retention, rejected);
    List<SingleOutputStreamOperator<RowData>> mapped = new ArrayList<>();
    Set<String> topicsRead = new HashSet<>();
    for (String name : table.sources()) {
      Plan.Source source = plan.sources().get(name);
      Topics topics = Topics.of(source);
      StartOffsets start = StartOffsets.find(admin, settings.kafka, topics, source.start(), rows);
      for (String topic : start.topicIds().keySet()) {
        if (topicsRead.add(topic)) continue;
        throw new UserError(
            "Table %s would read topic %s twice. Leave it out of a source.", table.name(), topic);
      }
      String id = name + " into " + table.name();
      mapped.add(
          env.fromSource(kafka(topics, start), WatermarkStrategy.noWatermarks(), "read " + id)
              .uid("read " + id)
              .process(new MessageMapper(settings, target, name, start.topicIds()), typeOf(rows))
              .name("map " + id)
              .uid("map " + id));
    }
    addSink(mapped.stream().map(stream -> stream), rows);
    if (table.isArchive()) return;
    addSink(mapped.stream().map(stream -> stream.getSideOutput(rejected)), rejects);
  }

  private KafkaSource<Message> kafka(Topics topics, StartOffsets start) {
    KafkaSourceBuilder<Message> source =
        KafkaSource.<Message>builder()
            .setProperty("partition.discovery.interval.ms", "30000")
            .setProperties(settings.kafka)
            .setProperty("isolation.level", "read_committed")
            .setProperty("allow.auto.create.topics", "false")
            .setKafkaSubscriber(topics)
            .setStartingOffsets(start)
            .setDeserializer(new MessageSchema());
    if (settings.isBounded()) {
      source
          .setProperty("partition.discovery.interval.ms", "-1")
          .setBounded(OffsetsInitializer.latest());
    }
    return source.build();
  }

  private void addSink(Stream<DataStream<RowData>> inputs, Table table) {
    @SuppressWarnings("unchecked")
    DataStream<RowData> input = inputs.reduce((a, b) -> a.union(b)).orElseThrow();
    Map<String, String> properties = table.properties();
    IcebergSink.forRowData(input)
        .table(withoutUuidRanges(table))
        .tableLoader(new WarehouseLoader(settings, table.name()))
        .uidSuffix("write " + table.name())
        .distributionMode(DistributionMode.NONE)
        .set("write-format", "parquet")
        .set(
            "compression-codec",
            properties.getOrDefault(TableProperties.PARQUET_COMPRESSION, "zstd"))
        .set(
            "compression-level",
            properties.getOrDefault(TableProperties.PARQUET_COMPRESSION_LEVEL, "1"))
        .append();
  }

  /**
   * Returns the table with min and max statistics turned off for UUID columns. Iceberg's Java
   * reader compares UUIDs as signed numbers, so with them it would skip rows that a filter should
   * find.
   */
  private static Table withoutUuidRanges(Table table) {
    Map<String, String> properties = new HashMap<>(table.properties());
    for (var field : TypeUtil.indexById(table.schema().asStruct()).values()) {
      if (field.type().typeId() != TypeID.UUID) continue;
      String name = table.schema().findColumnName(field.fieldId());
      properties.put(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + name, "counts");
      properties.put(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + name, "false");
    }
    return new BaseTable(((BaseTable) table).operations(), table.name()) {
      @Override
      public Map<String, String> properties() {
        return properties;
      }
    };
  }

  private static TypeInformation<RowData> typeOf(Table table) {
    return InternalTypeInfo.of(FlinkSchemaUtil.convert(table.schema()));
  }
}
