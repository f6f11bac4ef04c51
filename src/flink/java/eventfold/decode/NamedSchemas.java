package eventfold.decode;

import eventfold.sql.Rejection;
import eventfold.sql.Type.Kind;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the registry's schemas that a message names, as an archive keeps them. It does so whether
 * or not any mapping reads the key or the value, since a later mapping may. Null stands for none.
 */
public final class NamedSchemas {
  private final Plan.Source source;
  private final WriterSchemas schemas;
  private boolean hasSeenGuid;

  /** Null unless a payload may be framed. */
  private final PayloadOpener opener;

  private final CurrentMessage current;

  public NamedSchemas(Plan.Source source, AdapterRegistry adapters, WriterSchemas schemas) {
    this.current = new CurrentMessage(source, schemas);
    this.opener =
        source.payload() == null
            ? null
            : new PayloadOpener(source, new TypeNames(source), adapters, schemas);
    this.source = source;
    this.schemas = schemas;
  }

  public String ofValue(Message message) {
    if (message.value == null) return null;
    Object id = source.format() != null ? null : idInHeaders(message, "value");
    if (id == null && source.format() == null) id = Frame.idOf(message.value);
    hasSeenGuid |= id != null && !(id instanceof Integer);
    String own = schemas.archived(id);
    return opener == null ? own : withPayloads(own, message);
  }

  private String withPayloads(String own, Message message) {
    current.moveTo(message);
    try {
      Set<Object> ids = opener.open(current).schemaIds;
      if (ids.isEmpty()) return own;
      String payloads = ids.stream().map(schemas::archived).collect(Collectors.joining(","));
      String start = own == null ? "{" : own.substring(0, own.length() - 1) + ",";
      return start + "\"payloads\":[" + payloads + "]}";
    } catch (Rejection unopened) {
      return own;
    }
  }

  /** A header that names no schema is the tables' to reject. */
  private static Object idInHeaders(Message message, String part) {
    try {
      return Frame.idInHeaders(message, part);
    } catch (Rejection malformed) {
      return 0;
    }
  }

  public String ofKey(Message message) {
    Kind kind = source.key().kind();
    boolean isBare = source.bare() != null && source.bare().has("key");
    if (kind == Kind.BYTES || isBare || message.key == null) return null;
    Object named = idInHeaders(message, "key");
    if (named != null) return schemas.archived(named);
    // A binary key, such as a hash, may look like a prefix, and would cost a call to the registry.
    Object id = Frame.idOf(message.key);
    boolean isLikely =
        id instanceof Integer
            ? Frame.looksFramed(message.key)
            : hasSeenGuid || source.declaresKey();
    boolean isNumber = source.keyIsBinary() && message.key.length == KeyReader.byteCountOf(kind);
    return isLikely && !isNumber ? schemas.archived(id) : null;
  }
}
