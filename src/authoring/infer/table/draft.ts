// Drafts the TABLE and its rules from a source's event types.
import { spellName, spellString } from '../../../compiler/spelling.ts';
import type { EventType } from '../../../model/plan.ts';
import { JSON_TYPE } from '../../../model/sql-types.ts';
import { findingsOf, type DraftFindings } from '../findings.ts';
import type { LayoutName } from '../inputs/gathered.ts';
import type { Observed } from '../inputs/observed.ts';
import type { SourceDraft } from '../source/draft.ts';
import { canSpell, wrapList, spellField, spellList } from '../spelling.ts';
import { isNamedLikeTime, misplacedUnits, statedUnit, unitOfRange } from '../times.ts';
import { wordsOf } from '../words.ts';
import { findAxes, symbolOf, verbAxis, type Naming } from './axes.ts';
import type { DraftColumn } from './columns.ts';
import { layOutTable, type TableLayout, type Block, type Discriminator, type Extra } from './layout.ts';
import { mergeFields, type FieldEvidence } from './merged-fields.ts';
import { typeNamer } from './patterns.ts';
import { rulesOf } from './rules.ts';

const MAX_SYMBOLS_IN_COMMENT = 3;
const ID_KINDS = ['string', 'int', 'bigint', 'uuid'];
/** An id with one of these words belongs to a message, and not to what the message is about. */
const OF_ONE_MESSAGE = ['event', 'message', 'msg', 'request', 'trace', 'span', 'correlation', 'schema', 'ce'];

interface TableDraft {
  text: string;
  layout: TableLayout;
  findings: DraftFindings;
}

function evidenceOf({ files, selector }: SourceDraft, values: Observed): FieldEvidence {
  const records = files.flatMap(({ record, choices }) => [...(record ? [record] : []), ...choices]);
  const texts = new Set(records.filter(({ path }) => path.endsWith('.avsc')).map(({ text }) => text));
  const misplaced = new Map([...texts].flatMap((text) => [...misplacedUnits(text)]));
  return {
    typePath: selector?.path,
    unitOf(path, field) {
      const seen = path.reduce<Observed | undefined>((parent, name) => parent?.members.get(name), values);
      const shown =
        seen && field.type.kind === 'bigint' && seen.min <= seen.max && isNamedLikeTime(field.name);
      return (
        misplaced.get(field.name) ??
        statedUnit(field) ??
        (shown ? unitOfRange(seen.min, seen.max) : undefined)
      );
    },
  };
}

/** Finds the axes. If the fields of TYPE BY match them one to one, each discriminator is named after its field. */
function namingOf({ source: { types }, selector }: SourceDraft, layout: LayoutName): Naming {
  const naming = findAxes(types, layout === 'nested');
  const paths = (selector?.parts ?? [selector]).map((part) => part?.path);
  const valuesOf = ({ name, wireValues }: EventType): string[] =>
    wireValues.length > 0 ? wireValues : [name];
  const isOneToOne = types.every(
    (type) => valuesOf(type).length === 1 && !/[\W_]v?\d/.test(valuesOf(type)[0]!),
  );
  if (layout === 'nested' || types.length < 2 || !isOneToOne || paths.some((path) => path?.length !== 1))
    return naming;

  const parts = types.map((type) => valuesOf(type)[0]!.split('/').map(wordsOf));
  const areJoined =
    paths.length > 1 && parts.every((each) => each.length === paths.length && each.every(([word]) => word));
  const joined = areJoined
    ? paths.map((_, axis) => new Map(types.map((type, i) => [type, symbolOf(parts[i]![axis]!)])))
    : [];
  const axes = areJoined
    ? joined.map((symbols, i) => ({ symbols, isVerb: i === verbAxis(joined) }))
    : naming.axes;
  if (axes.length !== paths.length) return naming;
  const named = axes.map((axis, i) => ({
    ...axis,
    field: paths[i],
    names: [wordsOf(paths[i]![0]!), ['event', 'type']].filter(([word]) => word),
  }));
  return { ...naming, axes: named };
}

/** `values` is what was observed in all the sample events. `metadata` are the key and the headers to keep. */
export function draftTable(
  name: string,
  draft: SourceDraft,
  layoutName: LayoutName,
  values: Observed,
  metadata: Extra[],
): TableDraft {
  const { types } = draft.source;
  const naming = namingOf(draft, layoutName);
  const mergedFields = mergeFields(types, evidenceOf(draft, values));
  const hasUnnamed = types.some(({ fields }) => !fields.every((field) => canSpell(field.name)));
  const expr = draft.whole ?? (hasUnnamed ? '$message' : undefined);
  const whole = expr ? [{ names: [[expr.slice(1)], ['whole', expr.slice(1)]], type: JSON_TYPE, expr }] : [];
  const layout = layOutTable({
    types,
    mergedFields,
    naming,
    layout: layoutName,
    extras: [...metadata, ...whole],
  });
  const rules = rulesOf(types, layout, typeNamer(naming.labels));
  const comment = '-- A column that nothing sets takes the field of the same name.';
  const statements = [...rules, ...draft.firstRules, 'FROM * EMIT ...;'].join('\n\n');
  return {
    text: `${tableText(name, layout)}\n\n${comment}\n${statements}`,
    layout,
    findings: findingsOf(types, mergedFields, draft.selector?.path),
  };
}

/** A comment that says when a column is filled, if that is exactly for a few symbols of one discriminator. */
function whenFilled({ leaves }: DraftColumn, discriminators: Discriminator[]): string | undefined {
  for (const { name, symbols } of discriminators) {
    const own = new Set([...leaves.keys()].map((type) => symbols.get(type)!));
    const isExact = [...symbols].every(([type, symbol]) => leaves.has(type) === own.has(symbol));
    if (isExact && own.size <= MAX_SYMBOLS_IN_COMMENT)
      return `Only where ${name} is ${[...own].join(' or ')}`;
  }
  return undefined;
}

function spellColumn(column: DraftColumn, note?: string): string {
  const comment = column.doc ?? note;
  return spellField(column) + (comment ? ` COMMENT ${spellString(comment)}` : '');
}

function spellDiscriminator({ name, symbols }: Discriminator): string {
  const list = wrapList([...new Set(symbols.values())].map(spellName), 70);
  return `${spellName(name)} DISCRIMINATOR (${list.includes('\n') ? `\n${list}\n` : list})`;
}

function spellBlock({ name, members, discriminator, symbol }: Block): string {
  const when = `${spellName(discriminator.name)} = ${spellName(symbol)}`;
  return `${spellName(name)} <${spellList(members.map(spellField))}> WHEN ${when}`;
}

/** Suggests the first id that every event has and that many share, such as a customer's. */
function clustering(shared: DraftColumn[]): string {
  const id = shared.find(({ name, type }) => {
    const words = wordsOf(name);
    const isId = words.length > 1 && words.at(-1) === 'id' && ID_KINDS.includes(type.kind);
    return isId && !words.some((word) => OF_ONE_MESSAGE.includes(word));
  });
  if (!id) return '';
  return `\n-- Makes it quick to look one value up. Name the column that queries filter on most.\nCLUSTER BY ${spellName(id.name)}`;
}

function tableText(
  name: string,
  { shared, discriminators, partial, blocks, extras, time }: TableLayout,
): string {
  const paragraphs = [
    shared.map((column) => spellColumn(column)),
    discriminators.map(spellDiscriminator),
    partial.map((column) => spellColumn(column, whenFilled(column, discriminators))),
    blocks.map(spellBlock),
    extras.map(spellField),
  ];
  const columns = paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.join(',\n'));
  const partitioning = time ? `\nPARTITION BY day(${spellName(time.name)})` : '';
  return `TABLE ${spellName(name)} (\n${columns.join(',\n\n')}\n)${partitioning}${clustering(shared)};`;
}
