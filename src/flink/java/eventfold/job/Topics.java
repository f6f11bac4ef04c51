package eventfold.job;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.connector.kafka.source.enumerator.subscriber.KafkaSubscriber;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** A source's topics: those it names, or those that its RE2 pattern matches. */
record Topics(List<String> names, String matching) implements KafkaSubscriber {
  boolean includes(String topic) {
    return matching == null
        ? names.contains(topic)
        : com.google.re2j.Pattern.matches(matching, topic);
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

  /** Those that exist now. */
  Collection<TopicDescription> describe(AdminClient admin) {
    List<String> found = await(admin.listTopics().names()).stream().filter(this::includes).toList();
    return await(admin.describeTopics(found).allTopicNames()).values();
  }

  @Override
  public Set<TopicPartition> getSubscribedTopicPartitions(AdminClient admin) {
    return describe(admin).stream().flatMap(Topics::partitionsOf).collect(Collectors.toSet());
  }

  static Refusal recreated(String topic, String table) {
    return new Refusal(
        "Topic "
            + topic
            + " was deleted or created again since table "
            + table
            + " began to read it, "
            + "so its offsets mean something else now. Check --brokers; to load the new topic, give the table a new name.");
  }
}
