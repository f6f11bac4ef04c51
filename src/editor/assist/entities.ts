// The plan's parts as things to complete, describe and go to.
import { spellName } from '../../compiler/check/expr/spelling.ts';
import { spellType } from '../../compiler/check/wording.ts';
import { lineageOf } from '../../explain/lineage.ts';
import { counted } from '../../model/counted.ts';
import { addTo } from '../../model/groups.ts';
import type { Column, Source, Table } from '../../model/plan.ts';
import type { Span } from '../../model/span.ts';
import { typeName, type Field, type SqlType } from '../../model/types.ts';
import { locateField, locateInColumn } from './declarations.ts';
import { card, plain, type Entity, type Project, type SourcedType } from './entity.ts';

const MOST_SHOWN = 40;

/** A list stands for its elements. */
function membersOf(type: SqlType): Field[] {
  return type.kind === 'list' ? membersOf(type.element) : type.kind === 'struct' ? type.fields : [];
}

const shapeOf = ({ type, nullable }: Field): string => typeName(type) + (nullable ? '' : ' NOT NULL');
const named = (name: string): Pick<Entity, 'name' | 'spelling'> => ({ name, spelling: spellName(name) });

function some(items: string[], between: string): string {
  const more = items.length > MOST_SHOWN ? [`and ${items.length - MOST_SHOWN} more`] : [];
  return [...items.slice(0, MOST_SHOWN), ...more].join(between);
}

function listing(head: string, fields: Field[], shape = shapeOf): string {
  return `${head} (\n  ${some(
    fields.map((field) => `${spellName(field.name)} ${shape(field)}`),
    ',\n  ',
  )}\n)`;
}

function symbols(type: SqlType, owner: string, locate: (symbol: string) => Span[]): Entity[] {
  return (type.kind === 'enum' ? type.symbols : []).map((symbol) => ({
    kind: 'symbol',
    ...named(symbol),
    detail: owner,
    describe: () => card(spellName(symbol), `A symbol of ${plain(owner)}.`),
    locate: () => locate(symbol),
  }));
}

function columnShape(field: Field): string {
  const { role, when = [], type } = field as Partial<Column> & Field;
  if (role === 'discriminator') return typeName(type).replace(/^ENUM/, 'DISCRIMINATOR ');
  if (role !== 'block') return shapeOf(field);
  const members = membersOf(type).map((member) => `${spellName(member.name)} ${shapeOf(member)}`);
  const conditions = when.map(({ discriminator, symbols: all }) => {
    const list = all.map(spellName).join(', ');
    return `${spellName(discriminator)} ${all.length === 1 ? `= ${list}` : `IN (${list})`}`;
  });
  return `<${members.join(', ')}> WHEN ${conditions.join(' AND ')}`;
}

/** One line for each expression that fills a column, with the types that it is for. */
function feedsOf(project: Project, table: Table, name: string): string {
  const types = new Map<string, string[]>();
  const [lineage] = lineageOf({ ...project.plan, tables: [table] }, project.texts);
  for (const { type, rules } of lineage!.types) {
    const feeds = rules.flatMap((rule) => rule.feeds).filter(({ column }) => column === name);
    for (const expression of new Set(feeds.map((feed) => feed.expression))) addTo(types, expression, type);
  }
  const whom = (all: string[]): string => (all.length > 3 ? counted(all.length, 'type') : all.join(', '));
  return some(
    [...types].map(([expression, all]) => `- ${plain(expression)}, for ${plain(whom(all))}`),
    '\n',
  );
}

export function columnEntities(project: Project, table: Table): Entity[] {
  const entity = (column: Column, field: Field, path: string[]): Entity => {
    const name = [column.name, ...path].join('.');
    const at = (inner: string[]): Span[] => [locateInColumn(project, column.at, inner)];
    return {
      kind: 'column',
      ...named(field.name),
      detail: columnShape(field),
      type: field.type,
      members: () => [
        ...membersOf(field.type).map((member) => entity(column, member, [...path, member.name])),
        ...symbols(field.type, name, (symbol) => at([...path, symbol])),
      ],
      describe: () => {
        const feeds = feedsOf(project, table, name);
        const code = `${spellName(field.name)} ${columnShape(field)}`;
        return card(
          code,
          field.doc && plain(field.doc),
          `A column of ${plain(table.name)}${feeds ? ', filled by:' : '.'}`,
          feeds,
        );
      },
      locate: () => at(path),
    };
  };
  return table.columns.map((column) => entity(column, column, []));
}

/** The fields of any of the types, those that most of them have first. */
export function fieldEntities(project: Project, types: SourcedType[]): Entity[] {
  interface Holder {
    owner: SourcedType;
    field: Field;
  }
  const entities = (holders: Holder[], parents: string[]): Entity[] => {
    const byName = new Map<string, Holder[]>();
    for (const holder of holders) addTo(byName, holder.field.name, holder);
    return [...byName]
      .sort((a, b) => b[1].length - a[1].length)
      .map(([name, all]): Entity => {
        const path = [...parents, name];
        const shapes = [...new Set(all.map(({ field }) => shapeOf(field)))];
        const isPartial = all.length < types.length;
        const locate: Entity['locate'] = () =>
          all.slice(0, MOST_SHOWN).map(({ owner }) => locateField(project, owner, path));
        const doc = all.find(({ field }) => field.doc)?.field.doc;
        return {
          kind: 'field',
          ...named(name),
          detail: shapes.join(' or ') + (isPartial ? `, in ${all.length} of ${types.length} types` : ''),
          type: all[0]!.field.type,
          members: () => [
            ...entities(
              all.flatMap(({ owner, field }) =>
                membersOf(field.type).map((inner) => ({ owner, field: inner })),
              ),
              path,
            ),
            ...symbols(all[0]!.field.type, path.join('.'), locate),
          ],
          describe: () => {
            const owners =
              all.length > 1 && !isPartial
                ? `all ${all.length} types`
                : some(
                    all.map(({ owner }) => owner.type.name),
                    ', ',
                  );
            const code = shapes.map((shape) => `${spellName(name)} ${shape}`).join('\n');
            return card(code, doc && plain(doc), `A field of ${plain(owners)}.`);
          },
          locate,
        };
      });
  };
  return entities(
    types.flatMap((owner) => owner.type.fields.map((field) => ({ owner, field }))),
    [],
  );
}

/** For a type, or for all those that a pattern matches. */
export function eventEntity(name: string, types: SourcedType[], spelling = spellType(name)): Entity {
  const [{ source, type }] = types as [SourcedType];
  const files = type.versions.map(({ file }) => file);
  return {
    kind: 'event',
    name,
    spelling,
    detail: types.length > 1 ? counted(types.length, 'type') : counted(type.fields.length, 'field'),
    describe: () =>
      types.length > 1
        ? card(
            spelling,
            `Matches ${types.length} types:`,
            some(
              types.map((each) => `- ${plain(each.type.name)}`),
              '\n',
            ),
          )
        : card(
            listing(`EVENT ${spellType(type.fullName)}`, type.fields),
            plain(`Of source ${source.name}${files.length > 0 ? `, from ${some(files, ', ')}` : ''}.`),
          ),
    locate: () => types.map((each) => each.type.at),
  };
}

export function tableEntity(table: Table): Entity {
  const describe = (): string =>
    card(
      listing(`TABLE ${spellName(table.name)}`, table.columns, columnShape),
      table.comment && plain(table.comment),
      table.owner && `Owned by ${plain(table.owner)}.`,
    );
  return { kind: 'table', ...named(table.name), describe, locate: () => [table.at] };
}

export function sourceEntity({ name, types, at }: Source): Entity {
  const describe = (): string =>
    card(
      `SOURCE ${spellName(name)}`,
      some(
        types.map((type) => `- ${plain(type.name)}`),
        '\n',
      ),
    );
  return {
    kind: 'source',
    ...named(name),
    detail: counted(types.length, 'type'),
    describe,
    locate: () => [at],
  };
}
