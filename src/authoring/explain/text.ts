// Prints what `eventfold explain` shows for a table, an event type or a column.
import { addTo } from '../../base/collections.ts';
import { aligned, indented, spaced, pad, widest } from '../../base/text-layout.ts';
import { counted } from '../../base/wording.ts';
import { spellString } from '../../compiler/spelling.ts';
import { UNDECLARED } from '../../model/plan.ts';
import type { Explanation } from './select.ts';
import type { ColumnSummary, RuleLineage, TableLineage, TypeLineage, Feed } from './table-lineage.ts';

/** Lays the text out for a terminal that is `width` characters wide. */
export function explanationText(explanations: Explanation[], width: number): string {
  const paragraphs = explanations.flatMap(({ kind, lineage }) => {
    if (kind === 'table') return [gridLines(lineage, width)];
    return kind === 'type'
      ? lineage.types.map((type) => typeLines(type, lineage))
      : lineage.columns.map((column) => columnLines(column, lineage));
  });
  // A name in a schema or a string in a mapping must not be able to steer the terminal.
  return spaced(paragraphs)
    .map((line) => line.replace(/\p{Cc}/gu, ' '))
    .join('\n');
}

function typeLines({ type, source, rules }: TypeLineage, { table, columns }: TableLineage): string[] {
  const title = `${type}, from ${source} into ${table}`;
  if (rules.length === 0) return [title, '  skipped: no rule of this table names it'];
  const paragraphs = rules.map((rule) => [
    `${ruleHead(rule)}  (${rule.at})`,
    ...indented(feedLines(rule, columns)),
  ]);
  if (rules.every(({ where, unnest }) => where !== null && unnest === null))
    paragraphs.push(['Any other event is rejected as no_rule.']);
  return spaced([[title], ...paragraphs.map(indented)]);
}

function conditionOf({ unnest, where }: RuleLineage): string[] {
  return [...(unnest === null ? [] : [`UNNEST ${unnest}`]), ...(where === null ? [] : [`WHERE ${where}`])];
}

function ruleHead(rule: RuleLineage): string {
  const reason = rule.why === null ? [] : [spellString(rule.why)];
  return [...conditionOf(rule), rule.action.toUpperCase(), ...reason].join(' ');
}

function feedLines({ action, feeds }: RuleLineage, columns: ColumnSummary[]): string[] {
  if (action !== 'emit') return [];
  const byColumn = new Map(feeds.map((feed) => [feed.column, feed]));
  const fed = new Set(columns.filter(({ name }) => byColumn.has(name)).map(({ block }) => block));
  // A block with nothing in it takes one line.
  const names = new Set(columns.map(({ name, block }) => (block === null || fed.has(block) ? name : block)));
  return aligned(
    [...names].map((name) => {
      const feed = byColumn.get(name);
      return feed === undefined
        ? [name, '  NULL', '']
        : [name, `= ${feed.expression}`, feed.by === 'name' ? 'by name' : feed.at];
    }),
  );
}

function columnLines(
  { name, type, nullable, comment }: ColumnSummary,
  { table, types }: TableLineage,
): string[] {
  const severalSources = types.some(({ source }) => source !== types[0]!.source);
  const groups = new Map<string, string[]>();
  const unfed: string[] = [];
  for (const each of types) {
    const emits = each.rules.filter(({ action }) => action === 'emit');
    for (const rule of emits) {
      const source = severalSources ? [`(${each.source})`] : [];
      const label = [each.type, ...source, ...conditionOf(rule)].join(' ');
      const feed = rule.feeds.find(({ column }) => column === name);
      if (feed === undefined) {
        unfed.push(label);
        continue;
      }
      const reads =
        feed.kind === 'constant' || feed.inputs.join() === feed.expression
          ? ''
          : `, reads ${feed.inputs.join(', ')}`;
      const head = `= ${feed.expression}  (${feed.by === 'name' ? 'by name' : feed.at}${reads})`;
      addTo(groups, head, label);
    }
  }
  if (unfed.length > 0) groups.set('NULL', unfed);
  const title = [
    `${table}.${name} ${type}${nullable ? '' : ' NOT NULL'}`,
    ...(comment === null ? [] : [comment]),
  ];
  return spaced([title, ...[...groups].map(([head, labels]) => indented([head, ...indented(labels)]))]);
}

// Draws a table's lineage as a grid of event types by columns. Column names are long and cells are short, so each name
// has its own line above the grid, with a bar down to its cells.

const MARKS = { copied: '●', computed: 'ƒ', constant: '=', partly: '○', never: '·' };
const MEANINGS = [
  [MARKS.copied, 'copied from a field'],
  [MARKS.computed, 'computed'],
  [MARKS.constant, 'constant'],
  [MARKS.partly, 'NULL under some rules'],
  [MARKS.never, 'NULL'],
] as const;

/** Every page gets at least this much room, because on a very narrow screen more pages would not help. */
const MIN_PAGE_WIDTH = 20;

interface GridColumn {
  block: string | null;
  /** The column's name or, for a block's member, the part after the block's name. */
  name: string;
  cells: string[];
  width: number;
}

/** A grid wider than `width` is cut into several, one below the other. */
function gridLines({ table, columns, types, history }: TableLineage, width: number): string[] {
  const severalSources = types.some(({ source }) => source !== types[0]!.source);
  const isDeclared = ({ type }: TypeLineage): boolean => type !== UNDECLARED;
  const labelOf = (each: TypeLineage): string =>
    `${isDeclared(each) ? each.type : 'any other type'}${severalSources ? ` (${each.source})` : ''}`;
  const emits = ({ rules }: TypeLineage): boolean => rules.some(({ action }) => action === 'emit');
  const emitted = types.filter(emits);
  const labels = emitted.map(labelOf);
  const labelWidth = widest(types.map(labelOf)) + 2;

  const feeds = emitted.map(({ rules }) =>
    rules
      .filter(({ action }) => action === 'emit')
      .map((rule) => new Map(rule.feeds.map((feed) => [feed.column, feed]))),
  );
  const grid = columns.map((column) => {
    const { block, name } = column;
    const feedsByType = feeds.map((rules) => rules.map((rule) => rule.get(name)));
    const cells = feedsByType.map((each) => cellOf(column, each));
    return { block, name: name.slice(block?.length), cells, width: widest(cells) + 1 };
  });
  const shown = new Set(grid.flatMap(({ cells }) => cells));
  const legend = MEANINGS.filter(([mark]) => shown.has(mark)).map((entry) => entry.join(' '));
  const others = types
    .filter((type) => !emits(type))
    .map((type) => pad(labelOf(type), labelWidth) + outcomeOf(type));

  const some = emitted.filter(isDeclared).length;
  const all = types.filter(isDeclared).length;
  const title = `${table}: rows from ${some === all ? '' : `${some} of `}${counted(all, 'event type')}`;
  const pages =
    emitted.length === 0
      ? []
      : pagesOf(grid, width - labelWidth).map((page) => pageLines(page, labels, labelWidth));
  const paragraphs = [[title], ...pages, others, legend.length > 0 ? [legend.join('   ')] : [], history];
  return spaced(paragraphs.filter((lines) => lines.length > 0));
}

/** `feeds` has one entry for each rule that emits. */
function cellOf({ role }: ColumnSummary, feeds: (Feed | undefined)[]): string {
  const present = feeds.filter((feed) => feed !== undefined);
  if (present.length === 0) return MARKS.never;
  if (present.length < feeds.length) return MARKS.partly;
  const { kind, expression } = present[0]!;
  if (present.some((feed) => feed.expression !== expression)) return MARKS.computed;
  return role === 'discriminator' && kind === 'constant' ? expression : MARKS[kind];
}

function outcomeOf({ rules }: TypeLineage): string {
  if (rules.length === 0) return 'skipped: no rule of this table names it';
  return [...new Set(rules.map(({ action }) => (action === 'ignore' ? 'ignored' : 'rejected')))].join(' or ');
}

function pagesOf(columns: GridColumn[], room: number): GridColumn[][] {
  const pages: GridColumn[][] = [];
  let used = Infinity;
  for (const column of columns) {
    const needed = Math.max(column.width, widest([column.name, column.block ?? '']));
    if (used + needed > Math.max(room, needed + MIN_PAGE_WIDTH)) {
      pages.push([]);
      used = 0;
    }
    pages.at(-1)!.push(column);
    used += column.width;
  }
  return pages;
}

function pageLines(columns: GridColumn[], labels: string[], labelWidth: number): string[] {
  let bars = ' '.repeat(labelWidth);
  const heading = columns.flatMap(({ block, name, width }, index) => {
    const names = block === null || block === columns[index - 1]?.block ? [name] : [block, name];
    const lines = names.map((each) => bars + each);
    bars += pad('│', width);
    return lines;
  });
  const rows = labels.map(
    (label, row) =>
      pad(label, labelWidth) + columns.map(({ cells, width }) => pad(cells[row]!, width)).join(''),
  );
  return [...heading, bars, ...rows].map((line) => line.trimEnd());
}
