import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.hadoop.HadoopTables;

/** For each pair of arguments, a table's folder and a filter as JSON, prints one line with the rows, sorted. */
public class ReadTable {
  public static void main(String[] args) throws Exception {
    for (int i = 0; i < args.length; i += 2) {
      Table table = new HadoopTables(new Configuration()).load(args[i]);
      List<String> rows = new java.util.ArrayList<>();
      try (var records = IcebergGenerics.read(table).where(ExpressionParser.fromJson(args[i + 1])).build()) {
        for (Record record : records) rows.add(text(record));
      }
      System.out.println(rows.stream().sorted().collect(Collectors.joining("\t")));
    }
  }

  /** NULL fields and origin columns are left out. */
  static String text(Object value) {
    if (value instanceof Record record) {
      return record.struct().fields().stream()
          .filter(field -> !field.name().startsWith("_") && record.getField(field.name()) != null)
          .map(field -> field.name() + "=" + text(record.getField(field.name())))
          .collect(Collectors.joining(" ", "{", "}"));
    }
    if (value instanceof List<?> list) return list.stream().map(ReadTable::text).toList().toString();
    if (value instanceof Map<?, ?> map) return new java.util.TreeMap<>(map).toString();
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return HexFormat.of().formatHex(bytes);
    }
    return String.valueOf(value);
  }
}
