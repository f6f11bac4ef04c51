// What a rebuild has found in one table, whether or not it has committed it.
import { sum } from '../../base/collections.ts';
import type { OffsetSpan } from '../../model/offsets.ts';
import type { OutcomeChange } from '../diff/report.ts';

/** Offsets of a partition, or records of a file. */
export interface OriginRange extends OffsetSpan {
  kind: 'partition' | 'file';
  /** The topic's or the file's name. */
  source: string;
  partition: number;
}

/** Messages that cannot be read again. */
export interface UnreachedRange extends OriginRange {
  why: string;
  /** Whether an earlier rebuild has recorded the range. */
  isKnown: boolean;
}

export interface Findings {
  /** How many messages were mapped again. */
  messages: number;
  outcomes: OutcomeChange[];
  /** How many rows are lost by messages that keep others. */
  fewerRows: number;
  unreached: UnreachedRange[];
  /** How many messages were not mapped, because that could restore what another tool has removed. */
  leftAlone: number;
  /** Under a new schema: how many messages have rows and cannot be mapped again. They count as expired. */
  stranded: number;
  /** Under a new schema: how many rows belong to no message that the table has read. They go too. */
  foreignRows: number;
}

export const noFindings = (): Findings => ({
  messages: 0,
  outcomes: [],
  fewerRows: 0,
  unreached: [],
  leftAlone: 0,
  stranded: 0,
  foreignRows: 0,
});

export const lossesOf = ({ outcomes }: Findings): OutcomeChange[] =>
  outcomes.filter(({ from }) => from === 'rows');

export const lostCount = (findings: Findings): number => sum(lossesOf(findings), ({ count }) => count);

export function addOutcome({ outcomes }: Findings, change: OutcomeChange): void {
  const same = outcomes.find(
    ({ type, from, to }) => type === change.type && from === change.from && to === change.to,
  );
  if (same) same.count += change.count;
  else outcomes.push({ ...change });
}

/** A range that a cut between chunks has parted becomes one again. */
export function addUnreached({ unreached }: Findings, range: UnreachedRange): void {
  const last = unreached.findLast(
    ({ source, partition }) => source === range.source && partition === range.partition,
  );
  if (last?.to === range.from && last.why === range.why && last.isKnown === range.isKnown) last.to = range.to;
  else unreached.push({ ...range });
}

export function addFindings(total: Findings, more: Findings): Findings {
  total.messages += more.messages;
  total.fewerRows += more.fewerRows;
  total.leftAlone += more.leftAlone;
  total.stranded += more.stranded;
  total.foreignRows += more.foreignRows;
  for (const change of more.outcomes) addOutcome(total, change);
  for (const range of more.unreached) addUnreached(total, range);
  return total;
}
