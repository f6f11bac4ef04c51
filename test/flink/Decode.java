import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import eventfold.decode.AdapterRegistry;
import eventfold.decode.Message;
import eventfold.decode.Plan;
import eventfold.decode.RegistryClient;
import eventfold.decode.TableDecoder;
import eventfold.decode.WriterSchemas;
import eventfold.sql.Rejection;
import eventfold.sql.Type;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;

/**
 * Compiles a project's adapters and runs messages through them, without Flink. A line of JSON gets
 * a line of base64.
 */
public class Decode {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(
          Base64.getEncoder().encodeToString(json.writeValueAsBytes(run(json.readTree(line)))));
    }
  }

  private static List<Object> run(JsonNode request) throws Exception {
    Path classes = Path.of(request.get("classes").asText());
    List<String> options =
        new ArrayList<>(List.of("-proc:none", "-encoding", "UTF-8", "-d", classes.toString()));
    options.addAll(Type.each(request.get("sources"), JsonNode::asText));
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(new String[0]))
        != 0) System.exit(1);
    ClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()});
    var adapters =
        (AdapterRegistry)
            loader.loadClass("eventfold.adapters.Adapters").getConstructor().newInstance();

    Plan plan = Plan.from(request.get("plan"));
    Plan.Table table = plan.tables().values().iterator().next();
    WriterSchemas schemas =
        new WriterSchemas(new RegistryClient(request.get("registry").asText(), Map.of()), plan);
    TableDecoder decoder =
        new TableDecoder(plan.sources().values().iterator().next(), table, adapters, schemas);
    List<Object> outcomes = new ArrayList<>();
    for (JsonNode each : request.get("messages")) {
      Map<String, Object> outcome = new HashMap<>();
      try {
        Message message = messageOf(each, outcomes.size());
        var rows =
            each.has("type")
                ? decoder.decodeAs(each.get("type").asText(), message)
                : decoder.decode(message);
        outcome.put(
            "rows",
            rows.stream()
                .map(row -> Arrays.asList(row.index(), written(row.columns()), row.type()))
                .toList());
      } catch (Rejection rejection) {
        outcome.putAll(Map.of("reason", rejection.reason, "message", rejection.getMessage()));
      }
      outcome.put("type", decoder.type());
      outcomes.add(outcome);
    }
    return outcomes;
  }

  private static Message messageOf(JsonNode given, int offset) {
    Message message = new Message();
    message.topic = given.path("topic").asText("topic");
    message.offset = offset;
    message.timestampMs = given.path("timestampMs").asLong(-1);
    message.key = bytesOf(given.path("key"));
    message.value = bytesOf(given.get("value"));
    message.headerNames =
        Type.each(given.get("headers"), pair -> pair.get(0).asText()).toArray(new String[0]);
    message.headerValues =
        Type.each(given.get("headers"), pair -> bytesOf(pair.get(1))).toArray(new byte[0][]);
    return message;
  }

  private static byte[] bytesOf(JsonNode hex) {
    return hex.isTextual() ? HexFormat.of().parseHex(hex.asText()) : null;
  }

  /** A scalar is its class and its text, so that a value of the wrong class shows. */
  private static Object written(Object value) {
    if (value instanceof Object[] struct) return written(Arrays.asList(struct));
    if (value instanceof List<?> list) return list.stream().map(Decode::written).toList();
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> written(new Object[] {entry.getKey(), entry.getValue()}))
          .toList();
    }
    if (value == null) return null;
    Object text = value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
    if (value instanceof Float number) text = number.doubleValue();
    if (value instanceof BigDecimal number) text = number.scale() + " " + number.unscaledValue();
    return value.getClass().getSimpleName() + " " + text;
  }
}
