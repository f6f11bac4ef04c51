// Decides where each column of a row comes from: the EMIT, a SET, a `...path`, a field of the same name, or nowhere.
import { getOrCompute } from '../../base/collections.ts';
import type { Expr } from '../../model/expr.ts';
import { pathsWithin } from '../../model/names.ts';
import type { Column, Fill } from '../../model/plan.ts';
import { type Span, fileAndLine } from '../../model/span.ts';
import type { Field, EnumType } from '../../model/types.ts';
import { spellName, spellWhen, spellType } from '../spelling.ts';
import { applyCall } from './expr/call.ts';
import { allChecked } from './expr/coerce.ts';
import { literal } from './expr/literals.ts';
import type { RowItems, Setting, Items } from './items.ts';
import type { Report } from './reporter.ts';
import {
  fieldFor,
  reportUnset,
  holderOfSpread,
  valueByName,
  valueOfSetting,
  type RuleScope,
  type FieldHolder,
  type FillTarget,
  insertion,
} from './values.ts';

interface RowState extends RowItems {
  scope: RuleScope;
  /** The structs of every `...path`. Undefined if one of them has a mistake. */
  spreads: FieldHolder[] | undefined;
}

type Choice =
  | { by: 'emit' | 'set'; setting: Setting }
  | { by: 'spread' | 'name'; field: Field; holder: FieldHolder }
  | { by: 'unset' };

/** One NULL for each column, shared by all the rules that leave it unset. */
const UNSET = new WeakMap<Column, Fill>();

/** Gives a fill for each column, or undefined after reporting a mistake. */
export function fillRow(columns: Column[], items: RowItems, scope: RuleScope): Fill[] | undefined {
  const spreads = [items.emit, ...items.sets].flatMap((list) =>
    list.spreads.filter(({ path }) => path.length > 0).map((spread) => holderOfSpread(spread, list, scope)),
  );
  const row: RowState = { ...items, scope, spreads: allChecked(spreads) };

  const plain = new Map<string, Fill | undefined>();
  for (const column of columns) {
    if (column.role !== 'block') plain.set(column.name, fillColumn(column, row));
  }
  const fills = columns.map((column) =>
    column.role === 'block' ? fillBlock(column, plain, row) : plain.get(column.name),
  );
  return allChecked(fills);
}

/** Picks what fills the column, in order of precedence. Undefined after a mistake. */
function choose(column: Column, row: RowState): Choice | undefined {
  const { emit, sets, scope } = row;
  const shared = sets.flatMap((set) => set.settings.get(column) ?? []);
  for (const later of shared.slice(1)) reportConflict(column, shared[0]!.at, later, later.name.at, scope);
  const own = emit.settings.get(column);
  if (own !== undefined) return { by: 'emit', setting: own };
  if (shared.length > 1 || emit.undecided.has(column)) return undefined;
  if (shared.length === 1) return { by: 'set', setting: shared[0]! };
  if (row.spreads === undefined || row.isUndecided(column) || sets.some((set) => set.undecided.has(column)))
    return undefined;

  const [first, ...rest] = row.spreads.flatMap((holder) => {
    const field = fieldFor(column, holder.struct, scope);
    return field === undefined ? [] : [{ field, holder }];
  });
  if (first !== undefined) {
    const rival =
      first.holder.items === emit
        ? undefined
        : rest.find(({ holder }) => holder.items !== first.holder.items);
    if (rival === undefined) return { by: 'spread', ...first };
    return reportConflict(column, first.holder.at, rival.holder.items, rival.holder.at, scope);
  }
  const field = column.role === 'block' ? undefined : fieldFor(column, undefined, scope);
  return field === undefined ? { by: 'unset' } : { by: 'name', field, holder: eventOf(row) };
}

function isSet(column: Column, { emit, sets }: RowState): boolean {
  return emit.settings.has(column) || sets.some((set) => set.settings.has(column));
}

function unset(column: Column): Fill {
  return getOrCompute(UNSET, column, (): Fill => ({
    value: literal(null, column.type, column.at),
    by: 'unset',
  }));
}

function eventOf({ emit, at }: RowState): FieldHolder {
  return { struct: undefined, items: emit, at };
}

function valueOf(
  choice: Exclude<Choice, { by: 'unset' }>,
  column: FillTarget,
  { dropped, scope }: RowState,
): Expr | undefined {
  const target = dropped ? { ...column, dropped: pathsWithin(dropped, column.name) } : column;
  return 'setting' in choice
    ? valueOfSetting(choice.setting, target, scope)
    : valueByName(choice.field, choice.holder, target, scope);
}

function fillColumn(column: Column, row: RowState): Fill | undefined {
  const choice = choose(column, row);
  if (choice === undefined) return undefined;
  if (choice.by !== 'unset') {
    const value = valueOf(choice, column, row);
    return value && { value, by: choice.by };
  }
  if (column.nullable) return unset(column);
  if (column.role === 'discriminator') return reportNoSymbol(column, row);
  return reportUnset(column, column.name, [...row.spreads!, eventOf(row)], eventOf(row), row.scope);
}

function fillBlock(block: Column, plain: Map<string, Fill | undefined>, row: RowState): Fill | undefined {
  const { scope, at } = row;
  const holds = whenHolds(block, plain, scope.report);
  // Most blocks of a wide table belong to other types, so this is the usual case.
  if (holds === false && !isSet(block, row)) return unset(block);
  const choice = choose(block, row);
  if (choice === undefined) return undefined;
  const setting = 'setting' in choice ? choice.setting : undefined;
  const isUnset = choice.by === 'unset' || (setting?.kind === 'assign' && setting.value.kind === 'null');

  if (holds === false)
    return isUnset || !setting ? unset(block) : reportAgainstWhen(block, setting, plain, scope);
  if (isUnset) {
    if (holds === true) return reportMissing(block, row);
    return holds && { value: filledWhen(holds, block, undefined, at), by: 'unset' };
  }
  if (setting?.kind === 'column' && fieldFor(block, undefined, scope) === undefined) {
    const text = `${spellName(block.name)}<...>`;
    const message = `${block.name} is a block, and ${scope.owner} has no struct of that name to fill it`;
    const help = `write ${text} to fill its columns from the fields of the same names`;
    return scope.reportOn(setting, block)('missing-block', setting.at, message, help, {
      at: setting.at,
      text,
    });
  }
  const value = valueOf(choice, { ...block, nullable: false, mustExist: holds !== true }, row);
  if (value === undefined || holds === undefined) return undefined;
  return { value: holds === true ? value : filledWhen(holds, block, value, at), by: choice.by };
}

/**
 * Whether the block's WHEN holds under these fills: true or false if the discriminators are constants, else a condition
 * on the event. Undefined if a discriminator's value has a mistake.
 */
function whenHolds(
  block: Column,
  fills: Map<string, Fill | undefined>,
  report: Report,
): boolean | Expr | undefined {
  const conditions: (Expr | undefined)[] = [];
  for (const { discriminator, symbols } of block.when) {
    const value = fills.get(discriminator)?.value;
    if (value === undefined) conditions.push(undefined);
    else if (value.op !== 'literal') {
      const choices = symbols.map((symbol) => literal(symbol, value.type, value.at));
      conditions.push(applyCall('in', [value, ...choices], value.at, report));
    } else if (!symbols.includes(value.value as string)) return false;
  }
  if (conditions.length === 0) return true;
  return conditions.reduce(
    (left, right) => left && right && applyCall('and', [left, right], right.at, report),
  );
}

/** The block's value if the condition holds, else NULL. Without a `value`, an event for which it holds is rejected. */
function filledWhen(condition: Expr, block: Column, value: Expr | undefined, at: Span): Expr {
  const { name, type } = block;
  const message = `${name} must be filled when ${spellWhen(block)}, but nothing sets it`;
  const then: Expr = value ?? { op: 'fail', message, type, nullable: false, at };
  const otherwise = literal(null, type, at);
  return { op: 'case', arms: [{ when: condition, then }], otherwise, type, nullable: true, at: then.at };
}

function reportConflict(
  column: Column,
  earlier: Span,
  piece: Setting | Items,
  at: Span,
  scope: RuleScope,
): undefined {
  const message = `${column.name} is already set for ${scope.owner}, at ${fileAndLine(earlier)}`;
  const help = 'FOR statements have no order, so narrow one of them; an exception to a FOR goes in the EMIT';
  return scope.reportOn(piece, column)('conflicting-sets', at, message, help);
}

/** Advises where to add an item. In an EMIT that names several types it would apply to them all, so FOR is advised. */
function helpToAdd(item: string, { shared, scope }: RowState): string {
  const statement = `FOR ${spellType(scope.owner)} SET ${item};`;
  return shared
    ? `write ${statement} where a pattern with * can stand for several types`
    : `add ${item} to the EMIT, or write ${statement}`;
}

function reportNoSymbol(column: Column, row: RowState): undefined {
  const { emit, at, scope } = row;
  const { owner } = scope;
  const { symbols } = column.type as EnumType;
  const fold = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const likely = symbols.filter((symbol) => fold(owner).includes(fold(symbol)));
  const item = `${spellName(column.name)} = ${likely.length === 1 ? spellName(likely[0]!) : '…'}`;
  const message = `nothing sets the discriminator ${column.name} for ${owner}`;
  const fix = likely.length === 1 ? insertion(emit, item) : undefined;
  return scope.reportOn(emit, column)('unset-discriminator', at, message, helpToAdd(item, row), fix);
}

function reportMissing(block: Column, row: RowState): undefined {
  const { emit, at, scope } = row;
  const item = `${spellName(block.name)}<...>`;
  const message = `${block.name} must be filled when ${spellWhen(block)}, but nothing sets it for ${scope.owner}`;
  const fix = emit.settings.has(block) ? undefined : insertion(emit, item);
  return scope.reportOn(emit, block)('missing-block', at, message, helpToAdd(item, row), fix);
}

function reportAgainstWhen(
  block: Column,
  setting: Setting,
  plain: Map<string, Fill | undefined>,
  scope: RuleScope,
): undefined {
  const found = block.when.flatMap(({ discriminator, symbols }) => {
    const value = plain.get(discriminator)?.value;
    return value?.op === 'literal' && !symbols.includes(value.value as string)
      ? [`${discriminator} = ${value.value as string}`]
      : [];
  });
  const message = `${block.name} is filled only when ${spellWhen(block)}, but ${scope.owner} has ${found.join(' and ')}`;
  const help = 'leave the block out for that type, or change its discriminator';
  return scope.reportOn(setting, block)('block-against-when', setting.name.at, message, help);
}
