// An audit's report as the command prints it.
import { sum } from '../../base/collections.ts';
import { counted, grouped, printable } from '../../base/wording.ts';
import { markedParts } from '../pipeline/count-report.ts';
import { messageCount, rejectedCount } from '../pipeline/tally.ts';
import { addCounts, noCounts } from '../../tables/progress.ts';
import { removedText } from './removed.ts';
import type { OffsetRange, Offsets, StreamAudit, TableAudit, PublishingAudit } from './report.ts';

const SHOWN_RANGES = 10;

const rangeText = ({ first, last }: OffsetRange): string =>
  first === last ? `${first}` : `${first}..${last}`;
const sizeOf = (ranges: OffsetRange[]): number => sum(ranges, ({ first, last }) => last - first + 1);

function offsetsText({ count, ranges }: Offsets): string {
  const shown = ranges.slice(0, SHOWN_RANGES);
  const more = count - sizeOf(shown);
  return `offset${count === 1 ? '' : 's'} ${shown.map(rangeText).join(', ')}${more > 0 ? ` and ${grouped(more)} more` : ''}`;
}

const rangesText = (ranges: OffsetRange[]): string => offsetsText({ count: sizeOf(ranges), ranges });

function streamText({ kind, source, partition }: StreamAudit): string {
  return kind === 'file' ? `file ${source}` : `topic ${source}, partition ${partition}`;
}

/** A reason that holds for whole partitions is given once. */
function unverifiedLines(streams: StreamAudit[]): string[] {
  const reasons = new Set(streams.flatMap(({ unverified }) => unverified.map(({ why }) => why)));
  return [...reasons].flatMap((why) => {
    const affected = streams.filter(({ unverified }) => unverified.some((each) => each.why === why));
    if (affected.length > 1 && affected.every(({ verified }) => verified === 0))
      return `unverified: all of ${counted(affected.length, 'partition')}: ${why}`;
    return affected.map((stream) => {
      const ranges = stream.unverified.filter((each) => each.why === why);
      return `unverified: ${streamText(stream)}, ${rangesText(ranges)}: ${why}`;
    });
  });
}

function findingLines(stream: StreamAudit): string[] {
  return stream.findings.map(({ code, message, offsets }) => {
    const where = offsets.count > 0 ? `: ${offsetsText(offsets)}` : '';
    return `error[${code}]: ${streamText(stream)}: ${message}${where}`;
  });
}

function publishingLines({ sent, unsent, verified, unverified, problems }: PublishingAudit): string[] {
  // Where the topic could not be compared, a count of none would read as if the records were lost.
  const found =
    verified === 0 ? '' : `, of which ${grouped(verified)} ${verified === 1 ? 'was' : 'were'} found in Kafka`;
  return [
    `published: ${counted(sent, 'record')}${found}; ${grouped(unsent)} wait`,
    ...unverified.map((why) => `unverified: ${why}`),
    ...problems.map((problem) => `error[published]: ${problem}`),
  ];
}

export function auditText({
  table,
  ok,
  onFlink,
  rollbacks = [],
  damagedFiles,
  removed,
  accepted,
  publishing,
  streams,
}: TableAudit): string {
  const counts = streams.reduce((all, stream) => addCounts(all, stream.counts ?? noCounts()), noCounts());
  const verified = sum(streams, (stream) => stream.verified);
  const outcomes = [
    `${grouped(counts.mapped)} mapped to ${counted(counts.rows, 'row')}`,
    `${grouped(rejectedCount(counts))} rejected`,
    `${grouped(counts.ignored + counts.tombstones)} skipped`,
    ...markedParts(counts),
  ];
  const lines = [
    onFlink
      ? 'on Flink, so only doubled origins, damaged files and rollbacks can be found'
      : `${counted(messageCount(counts), 'message')} committed: ${outcomes.join(', ')}`,
    ...(verified > 0 ? [`${counted(verified, 'message')} compared with Kafka`] : []),
    ...unverifiedLines(streams),
    ...(publishing ? publishingLines(publishing) : []),
    ...streams.flatMap((each) =>
      each.gaps.length > 0 ? `accepted gap: ${streamText(each)}, ${rangesText(each.gaps)}` : [],
    ),
    ...(accepted ? [`accepted: another tool removed ${removedText(accepted)}`] : []),
    ...rollbacks.map((text) => `error[rolled-back]: ${text}`),
    ...damagedFiles.map(({ path, message }) => `error[damaged-file]: ${path}: ${message}`),
    ...streams.flatMap(findingLines),
    ...(removed
      ? [`help: if removing ${removedText(removed)} was meant, run eventfold audit ${table} --accept-removed`]
      : []),
  ];
  return [`${table}: ${ok ? 'passed' : 'FAILED'}`, ...lines.map((line) => `  ${printable(line)}`)].join('\n');
}
