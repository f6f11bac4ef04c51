package eventfold.job;

import com.fasterxml.jackson.databind.JsonNode;
import eventfold.decode.Plan;
import eventfold.sql.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.connector.kafka.source.enumerator.subscriber.KafkaSubscriber;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A source's topics: those it names, or those that its RE2 pattern matches. */
record Topics(List<String> names, String matching) implements KafkaSubscriber {
  // Each process that reaches Kafka loads this class first, as a part of the source.
  static {
    SaslProvider.install();
  }

  static Topics of(Plan.Source source) {
    return new Topics(source.topics(), source.topicsMatching());
  }

  /**
   * Refuses mappings that were meant for another warehouse: those that name none of the topics
   * which the table has read, or was handed over with.
   */
  static void requireKnown(List<Topics> own, Table table) {
    List<Topics> known = new ArrayList<>();
    for (JsonNode each : TableJson.property(table, "eventfold.partitions"))
      known.add(new Topics(List.of(each.path("topic").asText()), null));
    for (JsonNode each : TableJson.property(table, "eventfold.flink.topics"))
      known.add(
          new Topics(
              Type.each(each.path("names"), JsonNode::asText), each.path("matching").textValue()));
    if (known.isEmpty() || known.stream().anyMatch(each -> own.stream().anyMatch(each::overlaps)))
      return;
    throw new UserError(
        "This job names none of the topics of table %1$s. Check --warehouse or, if the table has"
            + " moved, run eventfold handover --accept-moved %1$s first.",
        table.name());
  }

  private boolean overlaps(Topics other) {
    return names.stream().anyMatch(other::includes)
        || other.names.stream().anyMatch(this::includes)
        || (matching != null && matching.equals(other.matching));
  }

  boolean includes(String topic) {
    return matching == null
        ? names.contains(topic)
        : com.google.re2j.Pattern.matches(matching, topic);
  }

  /** Opens a consumer that only looks: it joins no group, commits nothing and creates no topic. */
  static KafkaConsumer<byte[], byte[]> consumer(Properties kafka) {
    Properties properties = new Properties();
    properties.putAll(kafka);
    properties.remove("group.id");
    properties.setProperty("enable.auto.commit", "false");
    properties.setProperty("allow.auto.create.topics", "false");
    properties.setProperty("auto.offset.reset", "none");
    properties.setProperty("isolation.level", "read_committed");
    return new KafkaConsumer<>(
        properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static <T> T await(KafkaFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException error) {
      throw new IllegalStateException(
          "Kafka cannot be asked. Check --brokers and --kafka-config.", error.getCause());
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(cancelled);
    }
  }

  static Stream<TopicPartition> partitionsOf(TopicDescription topic) {
    return topic.partitions().stream()
        .map(each -> new TopicPartition(topic.name(), each.partition()));
  }

  /** Describes the source's topics that exist at this moment. */
  Collection<TopicDescription> describe(AdminClient admin) {
    List<String> found = await(admin.listTopics().names()).stream().filter(this::includes).toList();
    return await(admin.describeTopics(found).allTopicNames()).values();
  }

  @Override
  public Set<TopicPartition> getSubscribedTopicPartitions(AdminClient admin) {
    return describe(admin).stream().flatMap(Topics::partitionsOf).collect(Collectors.toSet());
  }

  static UserError recreated(String topic, String table) {
    return new UserError(
        "Topic %s was deleted or created again since table %s began to read it, so its offsets"
            + " mean something else now. Check --brokers; to load the new topic, give the table a"
            + " new name.",
        topic, table);
  }
}
