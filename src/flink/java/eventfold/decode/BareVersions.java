package eventfold.decode;

import eventfold.sql.Rejection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/**
 * The versions of a bare body's schema, the current one first. Only Avro has several: its bodies
 * have no field names or numbers, so only their shape can tell which version wrote them.
 */
final class BareVersions {
  /**
   * {@code replaces} names the referenced types of which this version uses an older definition. It
   * is empty for a version of the root schema, which precedes its variants in the list.
   */
  record Version(String label, Object writer, List<String> replaces) {}

  private final List<Version> versions;
  private final AvroCursor cursor = new AvroCursor();

  BareVersions(List<Version> versions) {
    this.versions = versions;
  }

  /**
   * Calls {@code read} with every version that the bytes fit, and returns the result. Throws a
   * Rejection if the versions disagree, or if all of them reject.
   */
  @SuppressWarnings("unchecked")
  <T> T agreedResult(String what, byte[] bytes, Function<Object, T> read) {
    if (versions.size() == 1) return read.apply(versions.get(0).writer);
    List<Version> fitting = fitting(bytes);
    Version newest = fitting.get(0);
    Object result = attempt(() -> read.apply(newest.writer));
    for (Version older : fitting.subList(1, fitting.size())) {
      Object other = attempt(() -> read.apply(older.writer));
      if (result instanceof Rejection ? other instanceof Rejection : areSame(result, other))
        continue;
      throw new Rejection(
          "undecodable",
          "the Avro %s fits both %s and %s, with different results; "
                  .formatted(what, newest.label, older.label)
              + "if one was never used on this topic, remove its file; "
              + "if both were, the messages need a Schema Registry to name theirs");
    }
    if (result instanceof Rejection rejection) throw rejection;
    return (T) result;
  }

  /** Whether the format is Avro, whose bodies can look framed. */
  boolean isAvro() {
    return versions.get(0).writer instanceof Schema;
  }

  boolean fits(byte[] bytes) {
    return versions.stream().anyMatch(each -> fits((Schema) each.writer, bytes, new HashSet<>()));
  }

  /** Returns the newest version that could have written the bytes. */
  Object writerOf(byte[] bytes) {
    return (versions.size() == 1 ? versions : fitting(bytes)).get(0).writer;
  }

  private static Object attempt(Supplier<?> read) {
    try {
      return read.get();
    } catch (Rejection rejection) {
      return rejection;
    }
  }

  /**
   * Returns the versions that could have written the bytes. If there are none, returns the current
   * version, whose reader will say what is wrong.
   */
  private List<Version> fitting(byte[] bytes) {
    List<Version> fitting = new ArrayList<>();
    Set<String> metByRoot = Set.of();
    for (Version version : versions) {
      Set<String> met = new HashSet<>();
      if (version.replaces.isEmpty()) metByRoot = met;
      // Skip a variant that differs from its root only in types that this body does not reach.
      else if (Collections.disjoint(version.replaces, metByRoot)) continue;
      if (fits((Schema) version.writer, bytes, met)) fitting.add(version);
    }
    return fitting.isEmpty() ? versions.subList(0, 1) : fitting;
  }

  private boolean fits(Schema writer, byte[] bytes, Set<String> met) {
    cursor.open(bytes, 0);
    try {
      validate(writer, met, 0);
      return cursor.position == bytes.length;
    } catch (Rejection rejection) {
      return false;
    }
  }

  /**
   * Steps over a value, and throws if no writer of the type could have produced it. Adds the names
   * of the types that it passes to {@code met}.
   */
  private void validate(Schema type, Set<String> met, int depth) {
    if (!type.isUnion()) met.add(type.getFullName());
    switch (type.getType()) {
      case BOOLEAN -> cursor.readBoolean();
      case INT -> cursor.readInt();
      case ENUM -> cursor.choice(type.getEnumSymbols());
      case STRING -> cursor.readText("");
      case UNION -> validate(cursor.choice(type.getTypes()), met, depth);
      case ARRAY -> cursor.items(() -> validate(type.getElementType(), met, depth + 1));
      case MAP ->
          cursor.items(
              () -> {
                cursor.readText("");
                validate(type.getValueType(), met, depth + 1);
              });
      case RECORD -> {
        cursor.charge(1, depth);
        for (Schema.Field field : type.getFields()) validate(field.schema(), met, depth + 1);
      }
      default -> cursor.skip(type, depth);
    }
  }

  private static boolean areSame(Object a, Object b) {
    if (a instanceof Adapter.Row x && b instanceof Adapter.Row y)
      return x.index() == y.index() && areSame(x.columns(), y.columns());
    if (a instanceof Part x && b instanceof Part y) return areSame(x.members(), y.members());
    if (a instanceof Object[] x && b instanceof Object[] y)
      return areSame(Arrays.asList(x), Arrays.asList(y));
    if (a instanceof Map<?, ?> x && b instanceof Map<?, ?> y) {
      return areSame(x.keySet().toArray(), y.keySet().toArray())
          && areSame(x.values().toArray(), y.values().toArray());
    }
    if (a instanceof List<?> x && b instanceof List<?> y) {
      return x.size() == y.size()
          && IntStream.range(0, x.size()).allMatch(i -> areSame(x.get(i), y.get(i)));
    }
    return Objects.deepEquals(a, b);
  }
}
