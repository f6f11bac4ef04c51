package eventfold.decode;

import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Parsed JSON into the values of a type. Members that no mapping reads are never looked at. */
record JsonReaders(boolean avroSpellings) {
  /** Avro's own JSON encoding wraps a union's value in the name of its branch. */
  private static final List<String> BRANCH_NAMES =
      List.of("boolean", "int", "long", "float", "double", "string", "bytes", "array");

  /**
   * The member of that name or, failing that, the only one that differs in letter case and is not
   * {@code taken}.
   */
  static Object memberOf(Map<?, ?> object, String name, Set<String> taken) {
    Object found = object.get(name);
    if (found != null || object.containsKey(name)) return found;
    for (var member : object.entrySet()) {
      String key = (String) member.getKey();
      if (key.length() != name.length()
          || taken.contains(key)
          || !Names.lower(key).equals(Names.lower(name))) continue;
      if (found != null)
        Mismatch.of(name, "is missing, and several members differ from it only in letter case");
      found = member.getValue();
    }
    return found;
  }

  Function<Map<?, ?>, Object[]> struct(List<Field> fields, String path) {
    Set<String> taken = fields.stream().map(Field::name).collect(Collectors.toSet());
    List<UnaryOperator<Object>> readers =
        fields.stream()
            .map(
                field ->
                    field.type() == null
                        ? null
                        : value(
                            field.type(), field.nullable(), Mismatch.pathTo(path, field.name())))
            .toList();
    return object -> {
      Object[] struct = new Object[fields.size()];
      for (int i = 0; i < struct.length; i++) {
        if (readers.get(i) == null) continue;
        Field field = fields.get(i);
        Object member = memberOf(object, field.name(), taken);
        for (String alias : field.aliases())
          if (member == null) member = memberOf(object, alias, taken);
        struct[i] =
            member == null ? Mismatch.absentValue(field, path) : readers.get(i).apply(member);
      }
      return struct;
    };
  }

  UnaryOperator<Object> value(Type type, boolean nullable, String path) {
    UnaryOperator<Object> present = present(type, path);
    return json -> {
      if (json == JsonDocument.NULL && nullable) return null;
      Object value = present.apply(json);
      if (value == null
          && nullable
          && avroSpellings
          && json instanceof Map<?, ?> object
          && object.size() == 1) {
        var branch = object.entrySet().iterator().next();
        if (BRANCH_NAMES.contains(branch.getKey())) value = present.apply(branch.getValue());
      }
      if (value != null) return value;
      return Mismatch.of(
          path,
          "is " + JsonScalars.describe(json) + ", but must be " + JsonScalars.expectation(type));
    };
  }

  private UnaryOperator<Object> present(Type type, String path) {
    if (type.kind() == Type.Kind.STRUCT) {
      Function<Map<?, ?>, Object[]> struct = struct(type.fields(), path);
      return json -> json instanceof Map<?, ?> object ? struct.apply(object) : null;
    }
    if (type.element() == null) return JsonScalars.reader(type, path, avroSpellings);
    UnaryOperator<Object> element = value(type.element(), type.elementNullable(), path + "[]");
    if (type.key() == null)
      return json -> json instanceof List<?> items ? items.stream().map(element).toList() : null;
    UnaryOperator<Object> key = value(type.key(), false, path + " (a key)");
    return json -> {
      if (!(json instanceof Map<?, ?> object)) return null;
      Map<Object, Object> map = new LinkedHashMap<>();
      for (String name : JsonDocument.keysOf(object))
        map.put(key.apply(name), element.apply(object.get(name)));
      return map.size() == object.size() ? map : Mismatch.of(path, "spells one key in two ways");
    };
  }
}
