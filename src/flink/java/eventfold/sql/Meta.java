package eventfold.sql;

/** What an expression can ask of a message besides its fields. */
public interface Meta {
  String type();

  String topic();

  int partition();

  long offset();

  /** Microseconds since 1970. */
  Long timestamp();

  /** Of the source's KEY type. */
  Object key();

  String header(String name);

  /** JSON text. */
  String message();
}
