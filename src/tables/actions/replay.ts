// A replay is a correction that takes rejects through the mappings again.
import type { IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { type OffsetSpan, spanAt } from '../../model/offsets.ts';
import type { WrittenFile } from '../../parquet/file-writer.ts';
import { requireFieldsOf } from '../dropped-fields.ts';
import { isOutboxFile } from '../outbox/actions.ts';
import { requirePeriodOf } from '../period.ts';
import { requireGenerationOf } from '../replacement.ts';
import { RuleVersions, type TableRules } from '../rule-versions.ts';
import type { CommitOutcome } from '../store.ts';
import { storedStreams } from '../stored-streams.ts';
import type { TablePair } from '../table-pair.ts';
import { commitCorrection, type MappedRows, type StreamChange } from './correct.ts';

export interface ReplayedStream extends StreamChange {
  /** From the lowest offset that became rows, to past the highest. */
  mapped?: OffsetSpan;
  /** Each message that was tried, with the kind that it was stored as and the kind that it has now. */
  tried?: { offset: number; from: string; to: string }[];
}

export interface Replay {
  /** The new rows, and their records if the table has a topic to `publishTo`. */
  rows: WrittenFile[];
  publishTo?: string | undefined;
  /** The paths of the files of rejects that were replayed. */
  replayed: string[];
  /** Those of their messages that are still rejects. */
  remaining: WrittenFile[];
  moves: ReplayedStream[];
  /** The rules by which the messages were tried. */
  rules?: TableRules | undefined;
  onCommitted?: MappedRows['onCommitted'];
}

/** How many replays a stream remembers. A rollback that undoes one leaves its messages with no row and no reject. */
export const MAX_REPLAYS = 20;

function recordingReplay({ mapped, ...stream }: ReplayedStream): StreamChange {
  if (!mapped) return stream;
  return { ...stream, amend: ({ replays = [] }) => ({ replays: [...replays, mapped].slice(-MAX_REPLAYS) }) };
}

/** The property that counts the messages as mapped by these rules. Their neighbours keep theirs. */
async function recordRules(
  main: IcebergTable,
  moves: ReplayedStream[],
  rules: TableRules,
): Promise<Record<string, unknown>> {
  const versions = new RuleVersions(main);
  versions.noteWriter(rules);
  const tried = new Map(moves.map((move) => [streamKey(move), move.tried]));
  for (const { stream, progress } of await storedStreams(main)) {
    for (const { offset, from, to } of tried.get(streamKey(stream)) ?? [])
      versions.replay(spanAt(progress.rules ?? [], offset)?.version, from, to, rules);
  }
  return versions.properties;
}

/** The new files follow the schemas that the pair was opened with. */
export async function commitReplay(
  pair: TablePair,
  { rows: written, publishTo, replayed, remaining, moves, rules, onCommitted }: Replay,
): Promise<CommitOutcome> {
  const rows = written.filter((file) => !isOutboxFile(file));
  const files = written.filter(isOutboxFile);
  // If the commit is fenced, a sweep finds these.
  if (files.length > 0) await pair.opened.main.storage.publish(files.map(({ path }) => path));
  return commitCorrection(pair, {
    records: { topic: publishTo, files },
    main: { table: pair.opened.main, add: rows, remove: [] },
    rejects: { table: pair.opened.rejects, add: remaining, remove: replayed },
    newRows: { files: rows, onCommitted },
    streams: moves.map(recordingReplay),
    async more(newest) {
      requireGenerationOf(pair.opened.main, newest);
      requireFieldsOf(pair.opened.main, newest);
      requirePeriodOf(
        pair.opened.main,
        newest,
        moves.map(({ change }) => change),
      );
      return { properties: rules && (await recordRules(newest, moves, rules)) };
    },
  });
}
