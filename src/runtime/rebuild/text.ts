// A rebuild's report as the command prints it.
import { counted, grouped, printable } from '../../base/wording.ts';
import type { OutcomeChange, TableChanges } from '../diff/report.ts';
import { changeLines } from '../diff/text.ts';
import type { OriginRange, UnreachedRange } from './findings.ts';
import type { TableReport } from './report.ts';

const MAX_LISTED = 20;

export function outcomeLine({ type, from, to, count }: OutcomeChange): string {
  return `${grouped(count)} ${type === null ? 'of no known type' : printable(type)}: from ${from} to ${to}`;
}

export const fewerRowsText = (rows: number): string =>
  `${counted(rows, 'row')} fewer from messages that keep others`;

/** A file's records are numbered from 1, as `ingest` and `rejects` number them. */
export function rangeText({ kind, source, partition, from, to }: OriginRange): string {
  return kind === 'file'
    ? `records ${from + 1}..${to} of file ${printable(source)}`
    : `offsets ${from}..${to - 1} of topic ${source}, partition ${partition}`;
}

export function unreachedLines(ranges: UnreachedRange[]): string[] {
  const more = ranges.length > MAX_LISTED ? [`and ${counted(ranges.length - MAX_LISTED, 'more range')}`] : [];
  return [...ranges.slice(0, MAX_LISTED).map((range) => `${rangeText(range)}: ${range.why}`), ...more];
}

function headline(
  { messages, isNew, newSchema, unreached }: TableReport,
  dryRun: boolean,
  isFiltered: boolean,
): string {
  if (isNew)
    return dryRun
      ? 'does not exist yet, and would begin with the archive'
      : `is new, and begins with ${counted(messages, 'message')} from the archive`;
  if (messages > 0 || newSchema.length > 0 || unreached.length > 0)
    return `${counted(messages, 'message')} ${dryRun ? 'would be ' : ''}rebuilt`;
  return `nothing to rebuild; ${isFiltered ? 'no message matches the filter' : "today's rules have mapped every message"}`;
}

function dryRunLines(report: TableReport & TableChanges): string[] {
  if (report.messages === 0 && report.changed === 0) return [];
  return [
    `${report.changed === 0 ? 'none' : grouped(report.changed)} would differ from what is stored`,
    ...changeLines(report),
  ];
}

export function reportText(report: TableReport, dryRun: boolean, isFiltered: boolean): string {
  const { table, outcomes, columns, rows, newSchema, fewerRows, leftAlone, stranded, unreached } = report;
  const lines = [
    ...newSchema.map((change) => `new schema: ${change}`),
    ...(columns && rows ? dryRunLines({ ...report, columns, rows }) : outcomes.map(outcomeLine)),
    ...(fewerRows > 0 && !rows ? [fewerRowsText(fewerRows)] : []),
    ...(leftAlone > 0
      ? [
          `${counted(leftAlone, 'message')} left alone, so that rows which another tool has removed do not come back`,
        ]
      : []),
    ...(unreached.length > 0 ? [`out of reach${stranded > 0 ? '' : ', and left as they are'}:`] : []),
    ...unreachedLines(unreached).map((line) => `  ${line}`),
  ];
  return [`${table}: ${headline(report, dryRun, isFiltered)}`, ...lines].join('\n  ');
}
