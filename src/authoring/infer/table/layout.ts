// Decides which fields become shared columns, discriminators or members of blocks.
import { groupBy } from '../../../base/collections.ts';
import type { EventType } from '../../../model/plan.ts';
import { isTimestamp, type Field, type SqlType } from '../../../model/types.ts';
import type { LayoutName } from '../inputs/gathered.ts';
import { canSpell } from '../spelling.ts';
import { eventTimeRank, isNamedLikeTime } from '../times.ts';
import { inStyle, Namer, styleOf, wordsOf, type NameStyle } from '../words.ts';
import { nounOf, type Axis, type Naming } from './axes.ts';
import {
  columnFor,
  commentFor,
  isIrreconcilable,
  nameColumns,
  typeFor,
  type DraftColumn,
} from './columns.ts';
import type { MergedField } from './merged-fields.ts';

export interface Discriminator extends Axis {
  name: string;
}

export interface Block {
  name: string;
  discriminator: Discriminator;
  symbol: string;
  types: EventType[];
  members: DraftColumn[];
}

export interface TableLayout {
  /** The columns that every type fills. */
  shared: DraftColumn[];
  discriminators: Discriminator[];
  /** The columns that only some types fill. */
  partial: DraftColumn[];
  blocks: Block[];
  /** The columns that no field fills: a key, a header, or the whole event. */
  extras: (Field & { expr: string })[];
  /** The time that the table is partitioned by. */
  time: DraftColumn | undefined;
}

/** `names` are the candidates for its name, as words, the best first. */
export interface Extra {
  names: string[][];
  type: SqlType;
  expr: string;
}

interface LayoutInput {
  types: EventType[];
  mergedFields: MergedField[];
  naming: Naming;
  layout: LayoutName;
  extras: Extra[];
}

const groupsOf = (merged: MergedField, axis: Axis): Map<string, MergedField> =>
  groupBy(merged, ({ owner }) => axis.symbols.get(owner)!);

/** Picks the axis for blocks: the one with the most fields of its own, counting a verb's for a third. */
function blockAxis(axes: Axis[], partial: MergedField[]): Axis {
  const score = (axis: Axis): number => {
    const owned = partial.filter((merged) => merged.length > 1 && groupsOf(merged, axis).size === 1).length;
    return axis.isVerb ? owned / 3 : owned + 0.1;
  };
  return axes.reduce((best, axis) => (score(axis) > score(best) ? axis : best));
}

function eventTimeAmong(mergedFields: MergedField[]): MergedField | undefined {
  const times = mergedFields.filter((merged) => isTimestamp(typeFor(merged)));
  const rank = (merged: MergedField): number => eventTimeRank(merged[0]!.field.name);
  const [best] = times.toSorted((a, b) => rank(b) - rank(a));
  const isOnly =
    times.length === 1 && isNamedLikeTime(best![0]!.field.name) && !best!.some((leaf) => leaf.nullable);
  return best && (rank(best) > 0 || isOnly) ? best : undefined;
}

/** Decides which fields are columns of the table, and which go in the block of each symbol. */
function place(
  { types, mergedFields, naming, layout }: LayoutInput,
  axis: Axis,
  time: MergedField | undefined,
) {
  const columns: MergedField[] = [];
  const blocks = new Map([...axis.symbols.values()].map((symbol) => [symbol, [] as MergedField[]]));
  for (const merged of mergedFields) {
    const groups = groupsOf(merged, axis);
    const isEnvelope = merged.every(({ owner, path }) => owner.envelopeFields.includes(path[0]!));
    const isShared = isIrreconcilable(merged)
      ? groups.size * 2 > blocks.size && groups.size > 1
      : groups.size > 1;
    const isColumn =
      layout === 'nested' ? isEnvelope || merged === time : isShared || merged.length === types.length;
    if (isColumn) columns.push(merged);
    if (layout === 'nested' ? !isEnvelope : !isColumn)
      for (const [symbol, part] of groups) blocks.get(symbol)!.push(part);
  }
  // A block of one field reads better as a column, unless that would split a merged field or break up a grid.
  if (layout === 'consolidated' && naming.axes.length === 1) {
    const isWhole = new Set(
      mergedFields.flatMap((merged) => (groupsOf(merged, axis).size === 1 ? [merged[0]] : [])),
    );
    for (const members of blocks.values())
      if (members.length === 1 && isWhole.has(members[0]![0])) columns.push(members.pop()!);
  }
  return { columns, blocks: [...blocks].filter(([, members]) => members.length > 0) };
}

function blockNames(symbol: string, [type]: EventType[], input: LayoutInput, style: NameStyle): string[] {
  const noun = input.naming.axes.length > 1 ? nounOf(input.naming.before) : undefined;
  const words = wordsOf(symbol);
  const long = inStyle([...words, ...(noun ? [noun] : []), 'attributes'], style);
  if (input.layout === 'consolidated') return noun ? [long] : [inStyle(words, style), long];
  const { name } = type!;
  return canSpell(name) && !name.startsWith('_') ? [name, `${name}Event`] : [long];
}

export function layOutTable(input: LayoutInput): TableLayout {
  const { types, naming, layout } = input;
  const isAxis = (merged: MergedField): boolean =>
    naming.axes.some(({ field }) => field?.join('.') === merged[0]!.path.join('.'));
  const mergedFields = input.mergedFields.filter((merged) => layout === 'nested' || !isAxis(merged));
  const isInAll = (merged: MergedField): boolean => merged.length === types.length;
  const style = styleOf(mergedFields.flat().map(({ field }) => field.name));
  const inSomeTypes = mergedFields.filter((merged) => !isInAll(merged));
  const axis = blockAxis(naming.axes, inSomeTypes);
  const timeField = eventTimeAmong(mergedFields.filter(isInAll));
  const placed = place({ ...input, mergedFields }, axis, timeField);

  const names = nameColumns(placed.columns, new Namer(), style);
  const columns = placed.columns.map((merged) => ({
    ...columnFor(merged, names.get(merged)!, types.length, style),
    doc: commentFor(merged),
  }));
  const namer = new Namer(names.values());
  const needsAxes = types.length > 1 || layout === 'nested' || columns.length === 0;
  const discriminators = (needsAxes ? naming.axes : []).map((each) => ({
    ...each,
    name: namer.take(...each.names.map((words) => inStyle(words, style))),
  }));
  const typesBySymbol = groupBy(types, (type) => axis.symbols.get(type)!);
  const blocks = placed.blocks.map(([symbol, members]): Block => {
    const own = typesBySymbol.get(symbol)!;
    const position = ([leaf]: MergedField): number =>
      leaf!.owner.fields.findIndex(({ name }) => name === leaf!.path[0]);
    if (own.length === 1) members.sort((a, b) => position(a) - position(b));
    const memberNames = nameColumns(members, new Namer(), style);
    return {
      name: namer.take(...blockNames(symbol, own, input, style)),
      discriminator: discriminators[naming.axes.indexOf(axis)]!,
      symbol,
      types: own,
      members: members.map((merged) => columnFor(merged, memberNames.get(merged)!, own.length, style)),
    };
  });
  const extras = input.extras.map(({ names, type, expr }) => {
    return { name: namer.take(...names.map((words) => inStyle(words, style))), type, nullable: true, expr };
  });
  return {
    shared: columns.filter(({ leaves }) => leaves.size === types.length),
    discriminators,
    partial: columns.filter(({ leaves }) => leaves.size < types.length),
    blocks,
    extras,
    time: timeField && columns[placed.columns.indexOf(timeField)],
  };
}
