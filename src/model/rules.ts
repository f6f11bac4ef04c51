// Hashes of the rules by which a table takes each kind of message. Two projects with the same hash for a kind give its
// messages the same outcomes and rows. A hash leaves out what cannot change those, such as layout and comments.
import { createHash } from 'node:crypto';
import { childrenOf, type Expr, isNullLiteral } from './expr.ts';
import type { JsonEncoding, WireField } from './json-encoding.ts';
import { namesOf } from './names.ts';
import { type EventType, type Rule, type Source, type Table, UNDECLARED } from './plan.ts';
import { expressionsOf, fieldsRead } from './reads.ts';
import { type Field, leafPaths, membersWithin, type SqlType, type StructType } from './types.ts';

/** A hash for each kind of message, by `kindOfMessage`. */
export type RuleHashes = Record<string, string>;

/** What tells a column or a member from every other, given its path. */
export type ColumnIdentity = (path: string[]) => string | number;

/** A source and one of its event types. With no type, it stands for the messages whose type is not known. */
export function kindOfMessage(source: string, type?: Pick<EventType, 'name' | 'fullName'>): string {
  return `${source}/${type?.fullName === UNDECLARED ? UNDECLARED : (type?.name ?? '')}`;
}

function textOf(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) => {
    if (typeof part === 'bigint' || (typeof part === 'number' && !Number.isFinite(part))) return `${part}n`;
    return part instanceof Map ? [...part] : part;
  });
}

export function hashOfRules(value: unknown): string {
  return createHash('sha256').update(textOf(value)).digest('base64url').slice(0, 11);
}

/** The items as a set, in which neither their order nor repeats count. */
const setOf = (items: unknown[]): string[] => [...new Set(items.map((item) => hashOfRules(item)))].sort();

function describeType(type: SqlType): unknown {
  if (type.kind === 'struct') return type.fields.map(describeField);
  if (type.kind === 'list') return { ...type, element: describeType(type.element) };
  if (type.kind === 'map') return { ...type, key: describeType(type.key), value: describeType(type.value) };
  return type;
}

function describeField({ name, type, nullable, aliases, tag, oneof, ...field }: Field): unknown {
  return [
    name,
    describeType(type),
    nullable,
    aliases ?? [],
    tag,
    oneof,
    field.default,
    'badDefault' in field,
  ];
}

/** Most types follow from the fields that are read, so only those that an expression chooses itself are described. */
export function describeExpr(expr: Expr): unknown {
  const { type } = expr;
  const scalarType = ['struct', 'list', 'map', 'enum'].includes(type.kind) ? type.kind : type;
  switch (expr.op) {
    case 'literal':
      return [expr.op, scalarType, expr.value];
    case 'member':
      return [expr.op, expr.name, describeExpr(expr.of)];
    case 'cast': {
      const from = expr.of.type;
      if (type.kind !== 'enum' || from.kind !== 'enum')
        return [expr.op, expr.mode, describeType(type), describeExpr(expr.of)];
      const refused = from.symbols.filter((symbol) => !type.symbols.includes(symbol));
      return refused.length > 0
        ? [expr.op, expr.mode, refused, describeExpr(expr.of)]
        : describeExpr(expr.of);
    }
    case 'call':
      return [expr.op, expr.name, scalarType, expr.args.map(describeExpr)];
    case 'case':
      return [...expr.arms.flatMap(({ when, then }) => [when, then]), expr.otherwise].map(describeExpr);
    case 'struct':
      return [expr.op, membersWithin(type).map(({ name }) => name), expr.values.map(describeExpr)];
    case 'list':
      return [expr.op, expr.items.map(describeExpr)];
    case 'lambda':
      return [expr.op, expr.params, describeExpr(expr.body)];
    case 'fail':
      return expr.op;
    default:
      return [expr.op, expr.name];
  }
}

/** Describes the values that these columns or members get. Those that stay NULL are left out. */
function describeFills(
  fields: Field[],
  values: Expr[],
  parent: string[],
  identify: ColumnIdentity,
): string[] {
  const describe = (value: Expr, field: Field): unknown => {
    const path = [...parent, field.name];
    if (isNullLiteral(value)) return null;
    if (value.op === 'struct')
      return describeFills((field.type as StructType).fields, value.values, path, identify);
    if (value.op === 'case') {
      const arms = value.arms.map(({ when, then }) => [describeExpr(when), describe(then, field)]);
      return [arms, describe(value.otherwise, field)];
    }
    if (value.op === 'fail') return value.op;
    const members = leafPaths(membersWithin(field.type)).map((leaf) => identify([...path, ...leaf]));
    return [describeExpr(value), field.type.kind, members];
  };
  return setOf(
    fields.flatMap((field, index) => {
      const value = describe(values[index]!, field);
      return value === null ? [] : [[identify([...parent, field.name]), value]];
    }),
  );
}

function describeRule(rule: Rule, table: Table, identify: ColumnIdentity): unknown {
  const head = [rule.action, rule.where && describeExpr(rule.where)];
  if (rule.action !== 'emit') return [head, rule.action === 'reject' && rule.why];
  const values = rule.fills.map(({ value }) => value);
  return [
    head,
    rule.unnest && [rule.unnest.name, describeExpr(rule.unnest.list)],
    describeFills(table.columns, values, [], identify),
    setOf(table.unique?.columns.map((name) => identify([name])) ?? []),
  ];
}

/** The producer's types of these fields, or of all, with the types that they refer to numbered as they are met. */
function describeWire({ types, versions, envelopes, ...encoding }: JsonEncoding, read?: Field[]): unknown {
  const closureOf = (root: number): unknown[] => {
    const met = [root];
    const numberOf = (index: number): number =>
      met.includes(index) ? met.indexOf(index) : met.push(index) - 1;
    const described = [];
    for (const index of met) {
      const { parts, fields, ...type } = types[index]!;
      described.push([
        type,
        parts.map(numberOf),
        fields.map((each) => ({ ...each, type: numberOf(each.type) })),
      ]);
    }
    return described;
  };
  const records = [...versions, ...envelopes];
  if (!read) return records.map(closureOf);
  const names = read.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  const isRead = (field: WireField): boolean => field.names.some((name) => names.includes(name));
  const fields = records.flatMap((index) => types[index]!.fields.filter(isRead));
  return [encoding, setOf(fields.map((field) => ({ ...field, type: closureOf(field.type) })))];
}

/** A body that names no schema is read by the project's, so there every field counts, and so does a union's order. */
function describeBare({ bare, types }: Source, type?: EventType): unknown {
  if (!bare) return undefined;
  const roots = bare.roots.filter((root) => !type || root.type === undefined || root.type === type.name);
  const unions = roots.flatMap((root) =>
    root.fullName ? [] : bare.files.filter(({ path }) => path === root.path),
  );
  return [
    setOf(roots.map((root) => [root.type, root.fullName])),
    unions.map(({ text }) => text.replace(/"doc"\s*:\s*"(?:[^"\\]|\\.)*"\s*,?|\s/g, '')),
    setOf((type ? [type] : types).map(({ encoding }) => (encoding ? describeWire(encoding) : null))),
  ];
}

const spellingsOf = ({ name, fullName, aliases, wireValues }: EventType): string[] =>
  [name, fullName, ...aliases, ...wireValues].map((spelling) => spelling.toLowerCase());

/** What tells that a message is of one of these types. */
function describeRouting({ format, delimiter, typeBy, types, payload }: Source, among: EventType[]): unknown {
  const byExpr = typeBy.kind === 'expr';
  const names = among.map(({ name, fullName, aliases, wireValues, json = [] }) => [
    [name, fullName, setOf(aliases), setOf(wireValues)],
    !byExpr && types.length > 1 && setOf(json),
  ]);
  const opening = payload ? [[payload.path, setOf(payload.eitherFields)]] : [];
  // A cell's place decides which field it is, so the unread fields count too.
  const cells = delimiter ? [delimiter, among.map(({ fields }) => namesOf(fields))] : [];
  const choice = byExpr ? describeExpr(typeBy.expr) : [typeBy, types.length === 1];
  return [format, choice, setOf(names), ...opening, ...cells];
}

/** The type, and the others that could claim one of its messages. */
function contendersOf(type: EventType, { types, typeBy }: Source): EventType[] {
  const isOpen = ({ wireValues, json }: EventType): boolean =>
    wireValues.some((value) => value.includes('*')) || (json !== undefined && typeBy.kind !== 'expr');
  if (isOpen(type) || type.fullName === UNDECLARED) return types;
  const own = spellingsOf(type);
  return types.filter((other) => isOpen(other) || spellingsOf(other).some((name) => own.includes(name)));
}

export function readsKey(expr: Expr): boolean {
  return (expr.op === 'meta' && expr.name === 'key') || childrenOf(expr).some(readsKey);
}

export function everyExpressionOf(rule: Rule): Expr[] {
  return [...expressionsOf(rule), ...(rule.action === 'emit' && rule.unnest ? [rule.unnest.list] : [])];
}

/** What decides the fields that the rules get from a message. */
export function describeReading(
  source: Source,
  type: EventType | undefined,
  rules: Rule[],
): Record<'key' | 'routing' | 'bare' | 'fields' | 'wire', unknown> {
  const read = fieldsRead(type?.fields ?? [], rules);
  const { key, keyIsBinary, bare, typeBy } = source;
  const exprs = [...rules.flatMap(everyExpressionOf), ...(typeBy.kind === 'expr' ? [typeBy.expr] : [])];
  return {
    key: exprs.some(readsKey) && [key && describeType(key), keyIsBinary, bare?.key?.fullName],
    routing: describeRouting(source, type ? contendersOf(type, source) : source.types),
    bare: describeBare(source, type),
    fields: setOf(read.map((field) => [describeField(field), type!.envelopeFields.includes(field.name)])),
    // A payload may be bare, and then all of its schema decides how it is read.
    wire: type?.encoding && describeWire(type.encoding, source.payload ? undefined : read),
  };
}

export function rulesFor({ mappings }: Table, source: string, type: string | undefined): Rule[] {
  return mappings.find((each) => each.source === source && each.type === type)?.rules ?? [];
}

export function hashOfKind(
  table: Table,
  source: Source,
  type: EventType | undefined,
  identify: ColumnIdentity,
): string {
  const rules = rulesFor(table, source.name, type?.name);
  const { key, routing, bare, fields, wire } = describeReading(source, type, rules);
  const described = rules.map((rule) => describeRule(rule, table, identify));
  // A list of events of several types has no one type, and depends on the rules of all.
  const mixed = source.payload && !type ? source.types : [];
  const others = mixed.map((each) => hashOfKind(table, source, each, identify)).sort();
  return hashOfRules([key, routing, bare, described, fields, wire, ...others]);
}

/** Columns are told apart by name, unless a stored table's field ids are given. */
export function ruleHashes(
  table: Table,
  sources: Source[],
  identify: ColumnIdentity = (path) => path.join('\0'),
): RuleHashes {
  const entries = sources
    .filter(({ name }) => table.sources.includes(name))
    .flatMap((source) =>
      [undefined, ...source.types].map((type): [string, string] => [
        kindOfMessage(source.name, type),
        hashOfKind(table, source, type, identify),
      ]),
    );
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
