package eventfold.decode;

import eventfold.decode.Plan.EventType;
import eventfold.sql.Text;
import eventfold.sql.Type;
import eventfold.sql.Type.Field;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Decides a message's type by its source's TYPE BY expression. */
record TypeByExpression(Plan.TypeBy typeBy, Adapter expression, TypeNames names) {
  /** Returns null for a source that has no such expression. */
  static TypeByExpression of(Plan.Source source, AdapterRegistry adapters, TypeNames names) {
    Adapter expression = adapters.typeBy(source.name());
    return expression == null ? null : new TypeByExpression(source.typeBy(), expression, names);
  }

  /** {@code json} is null for a message that is not JSON. */
  EventType typeOf(Object json, CurrentMessage meta) {
    Object[] inputs = looseStruct(typeBy.fields(), json);
    if (meta.event != null) fillFrom(meta.event.envelope.typeValues, inputs, typeBy.fields());
    String value = (String) expression.adapt(inputs, meta).get(0).columns()[0];
    if (value != null) return names.known(names.onWire(value), value);
    throw TypeNames.unknown(
        typeBy.at()
            + ": TYPE BY gives NULL; the message may lack a field or a header that it reads");
  }

  /** Gives each path that the payload has no value for that of the envelope. */
  private static void fillFrom(Object[] envelope, Object[] event, List<Field> fields) {
    for (int i = 0; i < event.length; i++) {
      if (event[i] == null || fields.get(i).name().equals(Envelope.FIELD)) event[i] = envelope[i];
      else if (event[i] instanceof Object[] struct)
        fillFrom((Object[]) envelope[i], struct, fields.get(i).type().fields());
    }
  }

  static String looseText(Object json) {
    if (json instanceof String text) return Text.wellFormed(text);
    if (json instanceof Boolean) return json.toString();
    if (!(json instanceof JsonDocument.JsonNumber number)) return null;
    return number.safeInteger() == null ? number.exact() : number.safeInteger().toString();
  }

  /**
   * No field is declared until the type is known, so any scalar reads as its text, and any other
   * value as NULL.
   */
  private static Object[] looseStruct(List<Field> fields, Object json) {
    Object[] struct = new Object[fields.size()];
    for (int i = 0; i < struct.length; i++) {
      Field field = fields.get(i);
      Object member =
          json instanceof Map<?, ?> object
              ? JsonReaders.memberOf(object, field.name(), Set.of())
              : null;
      boolean isStruct = field.type().kind() == Type.Kind.STRUCT;
      struct[i] = isStruct ? looseStruct(field.type().fields(), member) : looseText(member);
    }
    return struct;
  }
}
