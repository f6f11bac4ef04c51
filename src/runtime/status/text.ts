// A status as the command prints it.
import { aligned, indented, spaced } from '../../base/text-layout.ts';
import { counted, grouped, printable } from '../../base/wording.ts';
import { keeperText } from '../../tables/erasure/remains.ts';
import { markedParts } from '../pipeline/count-report.ts';
import { rejectedCount } from '../pipeline/tally.ts';
import { rangeText } from '../rebuild/text.ts';
import type { PartitionStatus, Status, TableStatus } from './report.ts';
import type { StoppedColumn } from './stopped-columns.ts';

type Seen = TableStatus['newTypes'][number] & { field?: string };

const MOST_LISTED = 20;

/** Producers choose these names. One that differs only by an invisible character must look different. */
const shownName = (name: string): string => printable(name).replace(/\p{Cf}/gu, '\uFFFD');

function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}

function ago(time: string, nowMs: number): string {
  const seconds = (nowMs - Date.parse(time)) / 1000;
  if (seconds < -1) return `at ${time}`;
  const units = [
    ['day', 86_400],
    ['hour', 3600],
    ['minute', 60],
  ] as const;
  const [unit, length] = units.find(([, each]) => seconds >= 2 * each) ?? ['second', 1];
  return `${counted(Math.max(0, Math.floor(seconds / length)), unit)} ago`;
}

function lagText({ runtime, lag, lagGroup, partitions }: TableStatus): string | undefined {
  if (runtime === 'flink')
    return 'on Flink, which keeps its own offsets; events are counted up to the handover';
  if (partitions.length === 0) return undefined;
  if (lag === null) return 'not known; it is read from Kafka, at --brokers';
  return `${counted(lag, 'offset')}, also shown by consumer group ${shownName(lagGroup!)}`;
}

function rulesText({ name, otherRules }: TableStatus): string | undefined {
  if (!otherRules?.messages) return undefined;
  const messages = `${otherRules.isExact ? '' : 'up to '}${counted(otherRules.messages, 'message')}`;
  return `${messages} mapped by other rules; run eventfold rebuild ${name}`;
}

function summaryLines(table: TableStatus, nowMs: number): string[] {
  const { events, lastCommitAt, newestEventAt } = table;
  const reasons = Object.entries(events.rejected).filter(([, count]) => count > 0);
  const rejected = rejectedCount(events);
  const byReason = reasons.map(([reason, count]) => `${grouped(count)} ${reason}`).join(', ');
  const eventRate = table.partitions.length > 0 ? `${grouped(table.eventsPerSecond)} events/s, ` : '';
  const lines = {
    rows: `${grouped(table.rows)} in ${counted(table.files, 'file')}, ${sizeText(table.bytes)}`,
    unique:
      table.storedDuplicates > 0
        ? `not yet: ${counted(table.storedDuplicates, 'stored duplicate')} from before the key; run eventfold rebuild ${table.name}`
        : undefined,
    rules: rulesText(table),
    retained: table.retain ? `${counted(table.retain.days, 'day')}, by ${table.retain.column}` : undefined,
    lag: lagText(table),
    rate: `${eventRate}${grouped(table.rowsPerSecond)} rows/s in the last minute`,
    freshness:
      (lastCommitAt ? `last commit ${ago(lastCommitAt, nowMs)}` : 'no commit yet') +
      (newestEventAt ? `, newest event ${ago(newestEventAt, nowMs)}` : ''),
    events: [
      `${grouped(events.total)}: ${grouped(events.mapped)} mapped, ${grouped(rejected)} rejected`,
      `${grouped(events.ignored)} ignored, ${counted(events.tombstones, 'tombstone')}`,
      ...markedParts(events),
    ].join(', '),
    rejects: `${grouped(table.openRejects)} open${byReason && ` (${byReason})`}`,
    ...(table.archiveOf !== null && {
      events: [`${grouped(events.total)}: ${grouped(events.mapped)} archived`, ...markedParts(events)].join(
        ', ',
      ),
      rejects: undefined,
    }),
    published: table.publishing
      ? `${counted(table.publishing.sent, 'record')} to ${table.publishing.topic ?? 'an earlier topic'}, lag ${grouped(table.publishing.lag)}`
      : undefined,
    ingested: table.ingestedFiles > 0 ? counted(table.ingestedFiles, 'file') : undefined,
  };
  return aligned(
    Object.entries(lines).flatMap(([label, text]) => (text === undefined ? [] : [[label, text]])),
  );
}

/** Names go last, where a long one pushes nothing aside. */
function listing(heading: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const more =
    rows.length > MOST_LISTED ? [`and ${grouped(rows.length - MOST_LISTED)} more, in --format json`] : [];
  return ['', ...aligned([heading, ...rows.slice(0, MOST_LISTED)]), ...more];
}

function partitionRow({ topic, partition, nextOffset, endOffset, lag, gaps }: PartitionStatus): string[] {
  const accepted = gaps.map(({ from, to }) => `${from}..${to - 1}`).join(', ');
  return [
    String(partition),
    ...[nextOffset, endOffset, lag].map((count) => (count === null ? '?' : grouped(count))),
    topic,
    accepted && `accepted gaps: ${accepted}`,
  ];
}

function stoppedLines(
  { type, column, events, since, newField, steps }: StoppedColumn,
  nowMs: number,
): string[] {
  const beside = newField === null ? '' : `, and the new field ${newField} has arrived`;
  const run = `${counted(events, 'event')}, the first loaded ${ago(since, nowMs)}`;
  const lines = [`stopped: ${type} no longer fills ${column} (${run})${beside}`, ...indented(steps)];
  return ['', ...lines.map(shownName)];
}

function tableLines(table: TableStatus, nowMs: number): string[] {
  const seenRow = ({ type, field, count, lastSeenAt }: Seen): string[] => [
    grouped(count),
    ago(lastSeenAt, nowMs),
    shownName(field === undefined ? type : `${type}.${field}`),
  ];
  const partitions =
    table.runtime === 'flink' ? [] : table.partitions.toSorted((a, b) => (b.lag ?? 0) - (a.lag ?? 0));
  const lines = [
    ...summaryLines(table, nowMs),
    ...listing(['partition', 'next offset', 'end', 'lag', 'topic', ''], partitions.map(partitionRow)),
    ...listing(
      ['out of reach of rebuild'],
      table.unreached.map((range) => [rangeText(range)]),
    ),
    ...listing(['events', 'last seen', 'new type'], table.newTypes.map(seenRow)),
    ...listing(['events', 'last seen', 'new field'], table.newFields.map(seenRow)),
    ...table.stoppedColumns.flatMap((each) => stoppedLines(each, nowMs)),
    ...table.erasedValues.flatMap((keeper) => ['', `erasure: ${keeperText(keeper)}`]),
    ...table.problems.flatMap((problem) => ['', `problem: ${problem}`]),
  ];
  const heading =
    table.archiveOf === null ? table.name : `${table.name}, the archive of source ${table.archiveOf}`;
  return [heading, ...indented(lines)];
}

function groupLines(group: Status['group']): string[][] {
  if (!group) return [];
  if (group.processes.length === 0) return [[`group ${group.name}: no run process`]];
  const rows = group.processes.map(({ host, clientId, partitions }) => [
    host,
    shownName(clientId),
    counted(partitions.length, 'partition'),
  ]);
  return [[`group ${group.name}`, ...indented(aligned(rows))]];
}

export function statusText({ tables, group }: Status, nowMs: number): string {
  return spaced([...tables.map((table) => tableLines(table, nowMs)), ...groupLines(group)]).join('\n');
}
