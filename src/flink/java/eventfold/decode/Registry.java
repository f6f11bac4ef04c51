package eventfold.decode;

import com.fasterxml.jackson.databind.JsonNode;

/** A Schema Registry. */
public interface Registry {
  /** The registered schema at that path of its API, or null if it has none. */
  JsonNode get(String path);
}
