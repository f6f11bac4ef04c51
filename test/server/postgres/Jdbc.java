import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/**
 * Asks what a BI tool does, through PostgreSQL's own driver, and prints the answers as one line.
 */
public class Jdbc {
  static List<String> all(ResultSet rows, String... columns) throws SQLException {
    List<String> found = new ArrayList<>();
    while (rows.next()) {
      List<String> cells = new ArrayList<>();
      for (String column : columns) cells.add(rows.getString(column));
      found.add(String.join(":", cells));
    }
    return found;
  }

  public static void main(String[] args) throws Exception {
    var connection = DriverManager.getConnection(args[0], "analyst", args[1]);
    var metadata = connection.getMetaData();
    String table = "driver_ride_activity";
    String[] kinds = {"TABLE", "VIEW"};
    List<Object> answers = new ArrayList<>();
    answers.add(all(metadata.getCatalogs(), "TABLE_CAT"));
    answers.add(all(metadata.getSchemas(), "TABLE_SCHEM"));
    answers.add(
        all(metadata.getTables(null, "main", "%ride_%", kinds), "TABLE_NAME", "TABLE_TYPE"));
    answers.add(
        all(
            metadata.getColumns(null, "main", table, "%Time"),
            "COLUMN_NAME",
            "TYPE_NAME",
            "IS_NULLABLE"));
    answers.add(all(metadata.getPrimaryKeys(null, "main", table), "COLUMN_NAME"));
    answers.add(all(metadata.getImportedKeys(null, "main", table), "FK_NAME"));
    answers.add(all(metadata.getIndexInfo(null, "main", table, false, true), "INDEX_NAME"));
    answers.add(all(metadata.getTypeInfo(), "TYPE_NAME").contains("timestamptz"));

    connection.setAutoCommit(false);
    connection.setReadOnly(true);
    var statement =
        connection.prepareStatement(
            "select _offset + ? as n from "
                + table
                + " where _offset < ? and eventTime > ? order by 1");
    statement.setFetchSize(2);
    // After five runs the driver prepares the statement, and takes its results in binary.
    for (int run = 0; run < 7; run++) {
      statement.setBigDecimal(1, new java.math.BigDecimal("0.25"));
      statement.setInt(2, 3);
      statement.setTimestamp(3, java.sql.Timestamp.valueOf("2020-01-01 00:00:00"));
      var rows = all(statement.executeQuery(), "n");
      if (run % 6 == 0) answers.add(rows);
    }
    connection.commit();
    answers.add(connection.isValid(60));
    System.out.println(Base64.getEncoder().encodeToString(answers.toString().getBytes()));
  }
}
