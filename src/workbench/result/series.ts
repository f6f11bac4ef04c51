// Turns a result's rows into the series that a chart draws.
import { sum } from '../../base/collections.ts';
import { counted } from '../../base/wording.ts';
import { matches } from '../text.ts';
import { cellText, isNumeric, isTime, type Rows } from './values.ts';

const MAX_SERIES = 8;
const MAX_BARS = 40;

/** The names of a chart's columns. `by` splits the rows into series, and is empty for a single series. */
interface Axes {
  x: string;
  y: string;
  by: string;
  /** Only the series, or else the bars, whose names hold this text are drawn. */
  only?: string | undefined;
  /** Whether values may be added. Nothing in a result tells a count from an average, so only the user can say. */
  addsUp?: boolean;
}

export interface Series {
  kind: 'time' | 'date' | 'number' | 'category';
  x: string;
  /** The x values: seconds since 1970, numbers, or indexes into `labels`. */
  points: number[];
  labels: string[];
  lines: { name: string; values: (number | null)[] }[];
  /** What the chart left out. */
  notes: string[];
  /** Whether several rows fall on one point. Unless they are added up, there are then no lines. */
  hasRepeats: boolean;
}

/**
 * Takes the wanted axes where the result has those columns, and guesses the rest. Returns undefined if there is
 * nothing to draw.
 */
export function axesOf({ columns }: Rows, wanted: Partial<Axes>): Axes | undefined {
  const plain = columns.filter(({ type }) => /^(VARCHAR|BOOLEAN|ENUM\(.*\))$/.test(type));
  // A first column of numbers with more after it is what the rows are grouped by, such as an hour.
  const [firstNumber, otherNumber] = columns.filter(isNumeric);
  const grouping = otherNumber && firstNumber === columns[0] ? firstNumber : plain[0];
  const x = columns.find(({ name }) => name === wanted.x) ?? columns.find(isTime) ?? grouping ?? columns[0];
  const numbers = columns.filter((column) => column !== x && isNumeric(column));
  const y = numbers.find(({ name }) => name === wanted.y) ?? numbers[0];
  const others = plain.filter((column) => column !== x);
  const by = wanted.by === undefined ? others[0] : columns.find(({ name }) => name === wanted.by);
  return x && y && { x: x.name, y: y.name, by: by?.name ?? '', only: wanted.only, addsUp: wanted.addsUp };
}

export function seriesOf({ columns, rows }: Rows, axes: Axes): Series {
  const [x, y, by] = [axes.x, axes.y, axes.by].map((name) => columns.find((column) => column.name === name));
  const kind = x!.type === 'DATE' ? 'date' : isTime(x!) ? 'time' : isNumeric(x!) ? 'number' : 'category';
  const labels = new Map<string, number>();
  const lines = new Map<string, Map<number, number>>();
  let hasRepeats = false;
  let unplaced = 0;
  for (const row of rows) {
    const label = cellText(row[axes.x], x!);
    const value = Number(cellText(row[axes.y], y!));
    const name = by ? cellText(row[axes.by], by) : axes.y;
    if (!matches(by ? name : label, axes.only ?? '')) continue;
    if (kind === 'category' && !labels.has(label)) labels.set(label, labels.size);
    const point =
      labels.get(label) ?? (isTime(x!) ? Date.parse(row[axes.x] as string) / 1000 : Number(label));
    if (kind === 'category' && point >= MAX_BARS) continue;
    if (!Number.isFinite(point) || !Number.isFinite(value)) {
      unplaced++;
      continue;
    }
    const line = lines.get(name) ?? new Map<number, number>();
    hasRepeats ||= line.has(point);
    lines.set(name, line.set(point, (line.get(point) ?? 0) + value));
  }
  const weightOf = (line: Map<number, number>): number => sum([...line.values()], Math.abs);
  const ranked =
    hasRepeats && !axes.addsUp ? [] : [...lines].sort(([, a], [, b]) => weightOf(b) - weightOf(a));
  const hasOthers = axes.addsUp && ranked.length > MAX_SERIES;
  const drawn = ranked
    .splice(0, hasOthers ? MAX_SERIES - 1 : MAX_SERIES)
    .sort(([a], [b]) => a.localeCompare(b));
  if (hasOthers) {
    const others = new Map<number, number>();
    for (const [, line] of ranked)
      for (const [point, value] of line) others.set(point, (others.get(point) ?? 0) + value);
    drawn.push([`${ranked.length} others`, others]);
  }
  const shownLabels = [...labels.keys()].slice(0, MAX_BARS);
  const seen =
    kind === 'category' ? shownLabels.keys() : new Set(drawn.flatMap(([, line]) => [...line.keys()]));
  const points = [...seen].sort((a, b) => a - b);
  const notes = [
    labels.size > MAX_BARS && `The first ${MAX_BARS} of ${labels.size} values of ${axes.x}.`,
    !hasOthers && ranked.length > 0 && `The largest ${MAX_SERIES} of ${lines.size} series.`,
    unplaced > 0 &&
      `Not drawn: ${counted(unplaced, 'row')} with no ${kind === 'category' ? '' : `${axes.x} or no `}${axes.y}.`,
  ];
  return {
    kind,
    x: axes.x,
    points,
    hasRepeats,
    labels: shownLabels,
    lines: drawn.map(([name, line]) => ({ name, values: points.map((point) => line.get(point) ?? null) })),
    notes: notes.filter((note) => note !== false),
  };
}
