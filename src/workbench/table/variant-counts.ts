// Counts a table's rows by variant, in all and over time.
import { quoteText } from '../../base/duckdb-sql.ts';
import type { ColumnDescription, TableDescription } from '../../server/table-description.ts';
import { getRows } from '../api.ts';
import { isTime, type Rows } from '../result/values.ts';
import { sqlName } from '../sql-text.ts';

const HOUR_SECONDS = 3600;
const DAY_SECONDS = 24 * HOUR_SECONDS;
/** Each span ends at the newest event, so that a table that gets no new rows still shows its last days. */
export const SPAN_SECONDS: Record<string, number> = {
  'Last hour': HOUR_SECONDS,
  'Last day': DAY_SECONDS,
  'Last week': 7 * DAY_SECONDS,
  'Last 90 days': 90 * DAY_SECONDS,
  'All time': Infinity,
};
const BUCKET_SECONDS: Record<string, number> = {
  second: 1,
  '10 seconds': 10,
  minute: 60,
  '5 minutes': 300,
  '15 minutes': 900,
  hour: HOUR_SECONDS,
  '6 hours': 6 * HOUR_SECONDS,
  day: DAY_SECONDS,
  week: 7 * DAY_SECONDS,
};
const MAX_BUCKETS = 180;

export interface VariantChoices {
  by?: string;
  time?: string;
  span: string;
}

interface Window {
  column: ColumnDescription;
  oldestMs: number;
  /** Of the rows that are not dated in the future, if there are any. */
  newestMs: number;
  futureRows: number;
  untimedRows: number;
}

export interface VariantCounts {
  by: string;
  totals: { variant: string; rows: number }[];
  overTime?: Window & { sql: string; bucket: string; stepSeconds: number; rows: Rows };
}

export const variantColumnsOf = ({ discriminators, rejectsOf }: TableDescription): string[] => [
  ...discriminators.map(({ name }) => name),
  rejectsOf ? 'reason' : '_type',
];

/** The likeliest to be the event's time come first. */
export function timeColumnsOf({ columns, freshness }: TableDescription): ColumnDescription[] {
  const rank = ({ name, nullable }: ColumnDescription): number =>
    2 * Number(nullable) + Number(name !== freshness.timeColumn);
  return columns.filter(isTime).sort((a, b) => rank(a) - rank(b));
}

const instant = (ms: number): string => `TIMESTAMPTZ ${quoteText(new Date(ms).toISOString())}`;

function overTimeQuery(
  table: string,
  by: string,
  { column, oldestMs, newestMs }: Window,
  span: number,
): { sql: string; bucket: string; stepSeconds: number } {
  const time = sqlName(column.name);
  const seconds = Math.min(span, (newestMs - oldestMs) / 1000);
  const least = Math.max(seconds / MAX_BUCKETS, column.type === 'DATE' ? DAY_SECONDS : 0);
  const bucket = Object.keys(BUCKET_SECONDS).find((each) => BUCKET_SECONDS[each]! >= least) ?? 'week';
  const stepSeconds = BUCKET_SECONDS[bucket]!;
  const stepMs = stepSeconds * 1000;
  const from =
    span === Infinity
      ? ''
      : `${time} >= ${instant(Math.floor((newestMs - span * 1000) / stepMs) * stepMs)} AND `;
  const interval = quoteText(/^\d/.test(bucket) ? bucket : `1 ${bucket}`);
  const sql = `SELECT time_bucket(INTERVAL ${interval}, ${time}) AS period, ${sqlName(by)} AS variant, count(*) AS events
FROM ${sqlName(table)}
WHERE ${from}${time} < ${instant(newestMs + 1)}
GROUP BY 1, 2
ORDER BY 1, 2`;
  return { sql, bucket, stepSeconds };
}

export async function readVariants(
  table: TableDescription,
  choices: VariantChoices,
  signal: AbortSignal,
): Promise<VariantCounts> {
  const ask = (sql: string): Promise<Rows> => getRows({ path: '/v1/query', body: { sql } }, signal);
  const by = choices.by ?? variantColumnsOf(table)[0]!;
  const from = `FROM ${sqlName(table.name)}`;
  const { rows } = await ask(
    `SELECT ${sqlName(by)} AS variant, count(*) AS n ${from} GROUP BY 1 ORDER BY 2 DESC, 1`,
  );
  const totals = rows.map(({ variant, n }) => ({
    variant: (variant as string | null) ?? 'NULL',
    rows: Number(n),
  }));

  for (const column of timeColumnsOf(table).filter(({ name }) => name === (choices.time ?? name))) {
    const time = sqlName(column.name);
    // A producer's clock may run a little ahead. One event dated years ahead must not push all others out of view.
    const isPast = `${time} <= ${instant(Date.now() + HOUR_SECONDS * 1000)}`;
    const [found] = (
      await ask(`SELECT epoch_ms(min(${time})) AS oldest, epoch_ms(coalesce(max(${time}) FILTER (${isPast}), max(${time}))) AS newest,
        count(*) FILTER (NOT ${isPast}) AS future, count(*) - count(${time}) AS untimed ${from}`)
    ).rows;
    if (found!.newest === null) continue;
    const [oldestMs, newestMs, future, untimedRows] = Object.values(found!).map(Number) as [
      number,
      number,
      number,
      number,
    ];
    const window = {
      column,
      oldestMs,
      newestMs,
      untimedRows,
      futureRows: newestMs > Date.now() + HOUR_SECONDS * 1000 ? 0 : future,
    };
    const query = overTimeQuery(table.name, by, window, SPAN_SECONDS[choices.span]!);
    return { by, totals, overTime: { ...window, ...query, rows: await ask(query.sql) } };
  }
  return { by, totals };
}
