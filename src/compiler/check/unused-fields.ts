// Warns of fields that are neither used nor ignored, so that a producer's new data does not go missing unnoticed.
import { nearestName } from '../../base/nearest-name.ts';
import { counted } from '../../base/wording.ts';
import { isNullLiteral, type Expr } from '../../model/expr.ts';
import { ENVELOPE, type Column, type EventType, type Rule } from '../../model/plan.ts';
import { fieldsRead, keeps } from '../../model/reads.ts';
import type { Span } from '../../model/span.ts';
import { structFields, type Field, leafPaths } from '../../model/types.ts';
import { spellFieldPath, spellName, spellType } from '../spelling.ts';
import type { Advice } from './advice.ts';
import { addStatement, type CheckContext } from './context.ts';
import type { MappedTable } from './mappings.ts';

/** What all tables together do with one event type. */
interface Usage {
  rules: Rule[];
  ignored: string[][];
  firstEmit?: FirstEmit;
}

/** The first rule that emits a type, which is where its warnings point. */
interface FirstEmit {
  at: Span;
  ruleAt: Span;
  rules: Rule[];
  columns: Column[];
}

export function warnOfUnusedFields(tables: MappedTable[], context: CheckContext): void {
  const unused = new Map<string, { path: string[]; types: string[]; firstEmit: FirstEmit }>();
  for (const [type, { rules, ignored, firstEmit }] of usageOf(tables)) {
    if (firstEmit === undefined || rules.some((rule) => keeps(rule, 'message'))) continue;
    const read = fieldsRead(type.fields, rules);
    const own = type.fields.flatMap(({ name }) => (type.envelopeFields.includes(name) ? [] : [[name]]));
    const inEnvelope = leafPaths(read.filter(({ name }) => name === ENVELOPE)).map((path) => path.slice(1));
    const used = [
      [ENVELOPE],
      ...inEnvelope.filter(([name]) => type.envelopeFields.includes(name!)),
      ...(rules.some((rule) => keeps(rule, 'payload')) ? own : []),
    ];
    for (const path of unusedPaths(type.fields, read, [...ignored, ...used])) {
      const text = spellFieldPath(path);
      if (!unused.has(text)) unused.set(text, { path, types: [], firstEmit });
      unused.get(text)!.types.push(type.name);
    }
  }

  for (const [text, { path, types, firstEmit }] of unused) {
    const owners =
      types.length <= 2 ? types.join(' and ') : `${types[0]} and ${counted(types.length - 1, 'other type')}`;
    const message = `the field ${text} of ${owners} is neither used nor ignored`;
    const pattern = types.length === 1 ? spellType(types[0]!) : '*';
    const ignore = `FOR ${pattern} IGNORE ${text}`;
    const column = nearestName(path.at(-1)!, unfilledNames(firstEmit));
    const advice: Advice =
      column === undefined
        ? [`give it a column, or write ${ignore};`, addStatement(context, firstEmit.ruleAt, ignore)]
        : [`if it is meant for ${column}, add ${spellName(column)} = ${text}; if not, write ${ignore};`];
    context.report('unused-field', firstEmit.at, message, ...advice);
  }
}

function usageOf(tables: MappedTable[]): Map<EventType, Usage> {
  const usages = new Map<EventType, Usage>();
  for (const { table, mapped, ignored } of tables) {
    for (const [each, { rules, emittedAt }] of mapped) {
      const { typeBy } = each.source.source;
      const usage: Usage = usages.get(each.type) ?? {
        rules: [],
        ignored: (typeBy.kind === 'expr' ? leafPaths(typeBy.fields) : []).map((path) =>
          path[0] === ENVELOPE && each.type.envelopeFields.includes(path[1]!) ? path.slice(1) : path,
        ),
      };
      usages.set(each.type, usage);
      usage.rules = usage.rules.concat(rules);
      if (emittedAt === undefined) continue;
      usage.ignored = usage.ignored.concat(ignored.get(each) ?? []);
      const ruleAt = rules.find(({ action }) => action === 'emit')!.at;
      usage.firstEmit ??= { at: emittedAt, ruleAt, rules, columns: table.columns };
    }
  }
  return usages;
}

/** The outermost paths of which nothing is read or ignored. */
function unusedPaths(fields: Field[], read: Field[], ignored: string[][]): string[][] {
  if (fields === read || ignored.some((path) => path.length === 0)) return [];
  const readByName = new Map(read.map((field) => [field.name, field]));
  const oldNames = new Set(fields.flatMap(({ aliases = [] }) => aliases));
  return fields.flatMap(({ name, type }) => {
    const part = readByName.get(name);
    const within = ignored.filter((path) => path[0] === name).map((path) => path.slice(1));
    if (part === undefined && within.length === 0) return oldNames.has(name) ? [] : [[name]];
    return unusedPaths(structFields(type), part === undefined ? [] : structFields(part.type), within).map(
      (path) => [name, ...path],
    );
  });
}

/** The columns and block members that some rule leaves NULL. */
function unfilledNames({ rules, columns }: FirstEmit): string[] {
  const unfilled = (field: Field, value: Expr): string[] => {
    if (value.op === 'struct')
      return structFields(field.type).flatMap((member, index) => unfilled(member, value.values[index]!));
    return isNullLiteral(value) ? [field.name] : [];
  };
  const emits = rules.filter((rule) => rule.action === 'emit');
  return emits.flatMap(({ fills }) => columns.flatMap((column, i) => unfilled(column, fills[i]!.value)));
}
