import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.api.common.JobID;
import org.apache.flink.client.cli.CliFrontend;
import org.apache.flink.client.cli.DefaultCLI;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.util.ExceptionUtils;

/**
 * A Flink mini-cluster on loopback. Each line of input is a command's words between tabs, and gets
 * a line of base64.
 */
public class Cluster {
  public static void main(String[] args) throws Exception {
    Configuration config = new Configuration();
    for (String key :
        List.of(
            "rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")) {
      config.setString(key, "127.0.0.1");
    }
    config.setString("rest.bind-port", "0");
    config.setString("io.tmp.dirs", args[0]);
    config.setString("web.tmpdir", args[0]);
    // A loaded machine must not pass for a lost task manager.
    config.setString("heartbeat.timeout", "10min");
    config.setString("pekko.ask.timeout", "5min");
    config.setString("web.timeout", "300000");
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .build());
    cluster.start();

    PrintStream replies = System.out;
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      ByteArrayOutputStream printed = new ByteArrayOutputStream();
      System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
      System.setErr(System.out);
      try {
        System.out.print(answer(cluster, new ArrayList<>(List.of(line.split("\t")))));
      } catch (Throwable error) {
        error.printStackTrace();
      }
      replies.println(Base64.getEncoder().encodeToString(printed.toByteArray()));
    }
    Runtime.getRuntime().halt(0);
  }

  private static String answer(MiniCluster cluster, List<String> words) throws Exception {
    switch (words.remove(0)) {
      case "flink":
        words.addAll(1, List.of("-m", "127.0.0.1:" + cluster.getRestAddress().get().getPort()));
        Configuration client = new Configuration();
        client.setString("client.timeout", "5min");
        return "exit "
            + new CliFrontend(client, List.of(new DefaultCLI()))
                .parseAndRun(words.toArray(new String[0]));
      case "checkpoint":
        return cluster.triggerCheckpoint(JobID.fromHexString(words.get(0))).get();
      case "status":
        var graph = cluster.getArchivedExecutionGraph(JobID.fromHexString(words.get(0))).get();
        var failure = graph.getFailureInfo();
        return graph.getState()
            + (failure == null
                ? ""
                : " " + ExceptionUtils.stringifyException(failure.getException()));
      case "tasks":
        Set<String> states = new TreeSet<>();
        for (var task :
            cluster
                .getArchivedExecutionGraph(JobID.fromHexString(words.get(0)))
                .get()
                .getAllExecutionVertices()) states.add(task.getExecutionState().name());
        return String.join(" ", states);
      case "lose-task-manager":
        cluster.terminateTaskManager(0).get();
        cluster.startTaskManager();
        return "lost";
      default:
        throw new IllegalArgumentException("no such command");
    }
  }
}
