// What diagnostics say about conversions. Advice is followed to the letter, so it never offers a cast that
// gives another value than the user means, and it says what a cast loses.
import { asDecimal, isNested, isNumeric, sourceFieldOf } from '../../model/sql-types.ts';
import { typeName, type SqlType } from '../../model/types.ts';

type Adviser = (from: SqlType, to: SqlType) => string | undefined;

const NOT_TEXT =
  'BYTES do not say what they encode, and a cast would only print them: keep them as BYTES; ' +
  "for a decimal's bytes, as Kafka Connect writes them, write from_unscaled(…, scale); " +
  'only if they are UTF-8 text, and no encoded number, make the field a string in its schema';

export const unitAdvice = (value = '…'): string =>
  `say its unit: epoch_ms(${value}) for milliseconds, make_timestamp(${value}) for microseconds, ` +
  `to_timestamp(${value}) for seconds`;

/** Applies `advise` to each part that a cast between nested types converts, and gives its first answer. */
function inParts(from: SqlType, to: SqlType, advise: Adviser): string | undefined {
  if (from.kind === 'list' && to.kind === 'list') return advise(from.element, to.element);
  if (from.kind === 'map' && to.kind === 'map') return advise(from.value, to.value);
  if (from.kind !== 'struct' || to.kind !== 'struct') return undefined;
  return to.fields
    .map((field) => {
      const source = sourceFieldOf(from, field);
      return source && advise(source.type, field.type);
    })
    .find(Boolean);
}

/** What to do where a cast would compile, but would not give what the value stands for. */
export function insteadOfCast(from: SqlType, to: SqlType, value = '…'): string | undefined {
  const isText = from.kind === 'string' || from.kind === 'json';
  if (from.kind === 'bytes' && to.kind !== 'bytes' && !isNested(to)) return NOT_TEXT;
  if (from.kind === 'string' && to.kind === 'bytes')
    return 'a cast decodes neither base64 nor hexadecimal: keep it as a STRING, declare the field as BYTES, or write from_base64(…)';
  if (from.kind === 'json' && to.kind === 'string') {
    return `write ->> to get the text out of JSON, as in ${value} ->> '$'; CAST(${value} AS STRING) gives JSON's own spelling, with a string's quotes`;
  }
  if (isText && to.kind === 'timestamp')
    return `write CAST(${value} AS TIMESTAMPTZ), which applies an offset in the text; a cast to TIMESTAMP would drop it`;
  return inParts(from, to, insteadOfCast);
}

/** What a cast changes without rejecting the event, as a phrase such as "rounds to a whole number". */
export function castLoss(from: SqlType, to: SqlType): string | undefined {
  const isText = from.kind === 'string' || from.kind === 'json';
  const isFloating = from.kind === 'float' || from.kind === 'double';
  if (from.kind === to.kind && from.kind !== 'decimal') return inParts(from, to, castLoss);
  if (isText || isNumeric(from)) {
    if (to.kind === 'float') return 'keeps about 7 digits';
    if (to.kind === 'double') return from.kind === 'int' || isFloating ? undefined : 'keeps about 15 digits';
    if (isNumeric(to)) {
      const { scale } = asDecimal(to);
      if (!isText && !isFloating && asDecimal(from).scale <= scale) return undefined;
      return scale === 0 ? 'rounds to a whole number' : `rounds to ${scale} after the point`;
    }
  }
  if (isNumeric(from) && to.kind === 'boolean') return 'makes every number but 0 true';
  if (isText && to.kind === 'date') return 'reads the year first, and drops any time of day';
  if (isText && to.kind === 'time') return 'drops any date and offset';
  if (to.kind === 'date') return 'drops the time of day';
  return to.kind === 'time' ? 'drops the date' : undefined;
}

/** Advises how to write a cast that exists, and says what it loses. */
export function castAdvice(from: SqlType, to: SqlType, value = '…'): string {
  const loss = castLoss(from, to);
  return (
    insteadOfCast(from, to, value) ??
    `write CAST(${value} AS ${typeName(to)})${loss ? `, which ${loss}` : ''}`
  );
}

/** What to write in place of a cast that does not exist. */
export function castHelp(from: SqlType, to: SqlType): string {
  if (from.kind === 'list' && to.kind === 'list')
    return 'convert each element with list_transform(list, lambda x: …)';
  if (from.kind === 'bytes') return NOT_TEXT;
  if (from.kind === 'json' && isNested(to))
    return "take each part with ->> '$.name'; an array can be cast to JSON[]";
  if (isNested(from) && to.kind === 'string') return 'write CAST(to_json(…) AS STRING)';
  if (to.kind === 'struct') return 'build it field by field: {name: …}';
  if (isNumeric(from) && to.kind.startsWith('timestamp')) return unitAdvice();
  if (isNumeric(from) && to.kind === 'date') return 'for days since 1970, write make_date(days)';
  if (from.kind === 'timestamptz' && to.kind === 'time')
    return 'for its time of day at UTC, cast it to TIMESTAMP first';
  if (isNested(from) || isNested(to)) return 'take out the part that you need, and cast that';
  if (from.kind === 'boolean' && to.kind === 'decimal') return 'cast it to INT first';
  if (isNumeric(to) && /date|time|interval/.test(from.kind))
    return 'write epoch_ms(…) for its whole milliseconds';
  if (from.kind === 'enum' || to.kind === 'enum')
    return 'say what each value becomes: CASE … WHEN … THEN … END';
  return `no conversion keeps its meaning: leave it as ${typeName(from)}, or declare the field as ${typeName(to)}`;
}
