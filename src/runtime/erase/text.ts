// An erasure's report as the command prints it.
import { indented } from '../../base/text-layout.ts';
import { counted, grouped } from '../../base/wording.ts';
import { keeperText } from '../../tables/erasure/remains.ts';
import type { EraseReport, Findings, TableLoss } from './erase.ts';

export const OUT_OF_REACH = [
  'Kafka itself, and the files that were ingested',
  'records that were published or exported from the tables',
  'backups, earlier versions of objects on S3, and copies that other tools keep',
];

function lossText({ table, kind, rows, matching }: TableLoss): string {
  const noun = { rows: 'row', archive: 'archived message', rejects: 'reject', outbox: 'unsent record' }[kind];
  if (kind !== 'rows' || matching >= rows) return `${table}: ${counted(rows, noun)}`;
  if (matching === 0) return `${table}: ${counted(rows, noun)} of the same messages`;
  const others = rows - matching;
  const go = others === 1 ? 'does not match, and goes' : 'do not match, and go';
  return `${table}: ${counted(rows, noun)}, of which ${grouped(others)} ${go} too, being of the same messages`;
}

/** What is to go. The rows that go without matching come first, since nobody asked for them by name. */
export function findingsText({ messages, tables }: Findings, dryRun: boolean): string {
  if (messages === 0) return 'no message matches';
  const isUnasked = ({ kind, rows, matching }: TableLoss): number =>
    Number(kind === 'rows' && rows > matching);
  const lines = tables.toSorted((a, b) => isUnasked(b) - isUnasked(a)).map(lossText);
  return [`${dryRun ? 'would erase' : 'erasing'} ${counted(messages, 'message')}`, ...indented(lines)].join(
    '\n',
  );
}

export function outcomeLines({ dryRun, messages, rewrittenFiles, kept }: EraseReport): string[] {
  if (dryRun)
    return messages > 0 ? ['nothing was changed; to erase, give --yes in the place of --dry-run'] : [];
  const files = counted(rewrittenFiles, 'file');
  const lines = [];
  if (messages > 0) lines.push(`erased ${counted(messages, 'message')}, and rewrote ${files}`);
  else if (rewrittenFiles > 0) lines.push(`finished an earlier erasure, and rewrote ${files}`);
  if (kept.length > 0) lines.push('still kept:', ...indented(kept.map(keeperText)));
  if (messages > 0) lines.push("out of eventfold's reach:", ...indented(OUT_OF_REACH));
  return lines;
}
