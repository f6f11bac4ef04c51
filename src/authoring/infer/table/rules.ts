// Drafts the FOR statements that fill a layout. Each item is written once, for all the types that need it.
import { addTo, groupBy } from '../../../base/collections.ts';
import { spellFieldPath, spellName, spellString } from '../../../compiler/spelling.ts';
import { findByName } from '../../../model/names.ts';
import { type EventType, ENVELOPE } from '../../../model/plan.ts';
import type { Field } from '../../../model/types.ts';
import { wrapList } from '../spelling.ts';
import type { DraftColumn } from './columns.ts';
import type { Block, TableLayout } from './layout.ts';

const fieldNamed = (fields: Field[], name: string): Field | undefined =>
  findByName(fields, name, (each) => each.name);

/** The members of the struct at `path`, or undefined if the type has no struct there. */
function fieldsAt(type: EventType, path: string[]): Field[] | undefined {
  return path.reduce<Field[] | undefined>((fields, name) => {
    const inner = fields?.find((field) => field.name === name)?.type;
    return inner?.kind === 'struct' ? inner.fields : undefined;
  }, type.fields);
}

/** What the compiler would find for a name in each of these structs. */
function foundIn(type: EventType, structs: string[][], name: string): string[] {
  return structs.flatMap((path) => {
    const field = fieldNamed(fieldsAt(type, path)!, name);
    return field ? [spellFieldPath([...path, field.name])] : [];
  });
}

/** The structs that hold fields which these columns take as they are. */
function structsFor(columns: DraftColumn[]): string[][] {
  const parents = columns.flatMap(({ name, leaves }) =>
    [...leaves.values()].flatMap(({ path, expr }) =>
      path[0] !== ENVELOPE && path.at(-1) === name && expr === spellFieldPath(path)
        ? [path.slice(0, -1)]
        : [],
    ),
  );
  return [...groupBy(parents, spellFieldPath).values()].map(([path]) => path!);
}

/** The SET item for a column, or none if filling by name already gives the right value. */
function itemFor({ name, leaves }: DraftColumn, type: EventType, found: string[]): string[] {
  const wanted = leaves.get(type)?.expr;
  return found.length < 2 && found[0] === wanted ? [] : [`${spellName(name)} = ${wanted ?? 'NULL'}`];
}

function blockItem({ name, members }: Block, type: EventType, structs: string[][]): string {
  // A bare ... would mean the event's struct that is named like the block.
  const isBareSafe = fieldNamed(type.fields, name)?.type.kind !== 'struct';
  const helps = (path: string[]): boolean => {
    const found = members.flatMap(({ name, leaves }) =>
      foundIn(type, [path], name).map((expr) => expr === leaves.get(type)?.expr),
    );
    return found.includes(true) || !found.includes(false);
  };
  const own = structs.filter(
    (path) => fieldsAt(type, path) && (path.length > 0 || isBareSafe) && helps(path),
  );
  const items = [
    ...members.flatMap((member) => itemFor(member, type, foundIn(type, own, member.name).slice(0, 1))),
    ...own.map((path) => `...${spellFieldPath(path)}`),
  ];
  return `${spellName(name)}<${items.join(', ') || `${spellName(members[0]!.name)} = NULL`}>`;
}

/** Each item, with the types that need it. */
function itemsOf(types: EventType[], layout: TableLayout): Map<string, EventType[]> {
  const items = new Map<string, EventType[]>();
  const columns = [...layout.shared, ...layout.partial];
  const structs = structsFor(columns).filter((path) => path.length > 0);
  const fieldNames = new Set(types.flatMap(({ fields }) => fields.map(({ name }) => name)));
  for (const { name, symbols } of layout.discriminators) {
    for (const [type, symbol] of symbols) {
      const text = fieldNames.has(symbol) ? spellString(symbol) : spellName(symbol);
      addTo(items, `${spellName(name)} = ${text}`, type);
    }
  }
  for (const block of layout.blocks) {
    const within = structsFor(block.members);
    for (const type of block.types) addTo(items, blockItem(block, type, within), type);
  }
  const spreads = new Map(types.map((type) => [type, structs.filter((path) => fieldsAt(type, path))]));
  for (const column of columns) {
    for (const type of types) {
      const spread = foundIn(type, spreads.get(type)!, column.name);
      const found = spread.length > 0 ? spread : foundIn(type, [[]], column.name);
      for (const item of itemFor(column, type, found)) addTo(items, item, type);
    }
  }
  for (const [type, paths] of spreads)
    for (const path of paths) addTo(items, `...${spellFieldPath(path)}`, type);
  for (const { name, expr } of layout.extras) items.set(`${spellName(name)} = ${expr}`, types);
  return items;
}

/** Paragraphs of statements: for all types, for each discriminator, and the exceptions. */
export function rulesOf(
  types: EventType[],
  layout: TableLayout,
  namesOf: (types: EventType[]) => string[],
): string[] {
  const index = new Map(types.map((type, i) => [type, i]));
  const statements = [
    ...groupBy(itemsOf(types, layout), ([, own]) => own.map((type) => index.get(type)).join()).values(),
  ];
  const paragraphOf = ([item, own]: [string, EventType[]]): number => {
    if (own.length === types.length) return 0;
    const axis = layout.discriminators.findIndex(({ name }) => item.startsWith(`${spellName(name)} = `));
    return 1 + (axis < 0 ? layout.discriminators.length : axis);
  };
  const paragraphs = [...groupBy(statements, ([first]) => paragraphOf(first!))].sort(([a], [b]) => a - b);
  return paragraphs.map(([, group]) =>
    group
      .map((items) => `FOR ${wrapList(namesOf(items[0]![1]))} SET ${items.map(([item]) => item).join(', ')};`)
      .join('\n'),
  );
}
