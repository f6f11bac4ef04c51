// Takes the listed messages out of one table and its rejects, by rewriting the files that hold them.
import { groupBy } from '../../base/collections.ts';
import type { LiveFile } from '../../iceberg/scan.ts';
import { discard, type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { streamKey } from '../../model/message.ts';
import { offsetsByStream, spansByStream, within } from '../../model/offsets.ts';
import type { ActionPlan } from '../actions/action.ts';
import { commitCorrection, type Correction, isCorrectedSince } from '../actions/correct.ts';
import { commitAction } from '../actions/commit.ts';
import { fileChangesOf, type Rewrite, withNewFiles } from '../actions/rewrite.ts';
import { inGroups, pathsOf, sized, type SizedFile } from '../file-groups.ts';
import { rolledBackCheckpoint } from '../flink.ts';
import { PROPERTY, reloader } from '../format.ts';
import { foldDeletes } from '../maintenance/fold-deletes.ts';
import { mergeOf } from '../maintenance/plan-merges.ts';
import type { StoredData } from '../stored-data.ts';
import { rowsIn, type StoredSpan } from '../origins.ts';
import { commitsOf, partitionsOf } from '../progress.ts';
import { appliedBy, queueOf } from '../rejects-queue.ts';
import { rollbackOf } from '../rollback.ts';
import { counterOf, lastCounted } from '../snapshot-summary.ts';
import type { CommitOutcome } from '../store.ts';
import { type Side, type TablePair, SIDES } from '../table-pair.ts';
import { removalChanges, skipChanges } from './counts.ts';
import type { ErasureList } from './list.ts';
import { type ErasureRun, erasureStateOf, type LastErasure, withErasureState } from './state.ts';

export interface RemovalOptions {
  data: StoredData;
  signal?: AbortSignal | undefined;
  /** Is called as files are rewritten, with the share of them that is done. */
  onProgress?: ((task: string, share: number) => void) | undefined;
}

/** A file that holds listed messages. */
interface Hit extends SizedFile {
  live: LiveFile;
  spans: StoredSpan[];
}

type RolledBack = Record<Side, boolean>;

const MAX_FENCED_COMMITS = 100;

const extended = (run: ErasureRun | undefined, count: number): ErasureRun => ({
  since: run?.until === count ? run.since : count,
  until: count + 1,
});

/** Groups of files for one commit each. A message's rows go together, unless their files differ in partition spec. */
function inCommits(hits: Hit[]): Hit[][] {
  const commits: Hit[][] = [];
  for (let left of groupBy(hits, ({ live }) => live.manifest.partition_spec_id).values()) {
    while (left.length > 0) {
      const together: Hit[] = [];
      for (let more = inGroups(left)[0]!; more.length > 0;) {
        together.push(...more);
        const taken = offsetsByStream(spansByStream(more.flatMap(({ spans }) => spans)));
        left = left.filter((hit) => !more.includes(hit));
        more = left.filter(({ spans }) =>
          spans.some((span) => within([span], taken.get(streamKey(span)) ?? []).length > 0),
        );
      }
      commits.push(together);
    }
  }
  return commits;
}

class Removal {
  /** How many files were rewritten or dropped. */
  rewritten = 0;
  readonly #pair: TablePair;
  readonly #list: ErasureList;
  readonly #options: RemovalOptions;
  /** The listed messages in each file that was read, so that a fenced commit costs only the files that are new. */
  readonly #surveyed = new Map<string, StoredSpan[]>();

  constructor(pair: TablePair, list: ErasureList, options: RemovalOptions) {
    this.#pair = pair;
    this.#list = list;
    this.#options = options;
  }

  /** Does the next thing that is to be done, and says whether there may be more. */
  async step(main: IcebergTable): Promise<CommitOutcome | 'done'> {
    const tables = { main, rejects: await this.#pair.loadRejects() };
    const rolledBack = {
      main: !!(await rollbackOf(tables.main)),
      rejects: !!(await rollbackOf(tables.rejects)),
    };
    const isSound = !rolledBack.main && !rolledBack.rejects;
    const pair = isSound ? this.#pair : this.#pair.despiteRollback;
    if (isSound) await foldDeletes(pair, this.#options.data);

    const { table: basis, files } = await pair.files('main');
    if (!rolledBack.rejects) await pair.applyRejects(basis);
    const stored = { main: { table: basis, files }, rejects: await pair.files('rejects') };
    let outcome: CommitOutcome | undefined;
    for (const side of SIDES) {
      const { table } = stored[side];
      const hits = await this.#survey(table, stored[side].files);
      let done = 0;
      for (const together of inCommits(hits)) {
        const rewrite = await this.#rewrite(table, together, () => ++done / hits.length);
        outcome = await this.#commit(pair, side, rewrite, together, rolledBack);
        if (outcome === 'fenced') return outcome;
        this.rewritten += together.length;
      }
    }
    return outcome ?? (isSound ? this.#conclude(basis) : this.#afterRollback(tables, rolledBack));
  }

  async #survey(table: IcebergTable, files: LiveFile[]): Promise<Hit[]> {
    const { data, signal } = this.#options;
    const unread = files.filter(({ path }) => !this.#surveyed.has(path));
    for (const group of inGroups(unread.map(sized))) {
      const among = spansByStream(await data.origins(table, pathsOf(group), this.#list.origins));
      for (const { path } of group) {
        signal?.throwIfAborted();
        this.#surveyed.set(path, among.length > 0 ? await data.origins(table, [path], among) : []);
      }
    }
    return files
      .map((live) => ({ ...sized(live), live, spans: this.#surveyed.get(live.path)! }))
      .filter(({ spans }) => spans.length > 0);
  }

  async #rewrite(table: IcebergTable, hits: Hit[], advance: () => number): Promise<Rewrite> {
    const { data, signal, onProgress } = this.#options;
    const specId = hits[0]!.live.manifest.partition_spec_id;
    const rewrite: Rewrite = { table, add: [], remove: pathsOf(hits), specId };
    try {
      for (const { path, live, spans } of hits) {
        signal?.throwIfAborted();
        const file = await data.without(table, [path], spansByStream(spans));
        onProgress?.(`rewriting ${table.name}`, advance());
        if (file) {
          rewrite.add.push({ ...file, partition: mergeOf(table, [live]).partition });
          this.#surveyed.set(file.path, []);
        }
        if ((file?.rowCount ?? 0) + rowsIn(spans) !== live.file.record_count) {
          const help =
            'run eventfold audit to find what is damaged, and eventfold maintain to finish the erasure';
          throw new UserError(
            `the files of ${table.name} do not hold the rows that its manifests count`,
            help,
          );
        }
      }
    } catch (error) {
      await discard(table, pathsOf(rewrite.add));
      throw error;
    }
    return rewrite;
  }

  async #commit(
    pair: TablePair,
    side: Side,
    rewrite: Rewrite,
    hits: Hit[],
    rolledBack: RolledBack,
  ): Promise<CommitOutcome> {
    const basis = await pair.loadMain();
    const spans = hits.flatMap((hit) => hit.spans);
    const streams = await removalChanges(basis, spans, rolledBack[side]);
    if (side === 'main' || !rolledBack.rejects)
      return this.#correct(pair, { basis, streams, [side]: rewrite }, rolledBack.main);
    // A rejects table that was rolled back takes no entry from the queue, so its files are replaced directly.
    return withNewFiles([rewrite], async () => {
      if ((await this.#correct(pair, { basis, streams }, rolledBack.main)) === 'fenced')
        return { committed: undefined, inDoubt: false };
      const plan: ActionPlan = async (rejects) =>
        (await rollbackOf(rejects)) && (await pair.mayCommit(await pair.loadMain(), rewrite.add))
          ? { files: fileChangesOf(rewrite) }
          : undefined;
      return pair.commit(plan, 'rejects');
    });
  }

  /** Commits a correction, and records that nothing but an erasure has advanced the counters by which a rollback shows. */
  #correct(pair: TablePair, correction: Correction, isRolledBack: boolean): Promise<CommitOutcome> {
    return commitCorrection(pair, {
      ...correction,
      // Other tools' deletes cannot be folded in before a rewind. A file that has any still fences the commit.
      foldsDeletes: pair === pair.despiteRollback,
      async more(newest) {
        // The changes of the counts depend on whether the table was rolled back.
        if (!!(await rollbackOf(newest)) !== isRolledBack) return undefined;
        const { commits, entries } = erasureStateOf(newest);
        const properties = withErasureState(newest, {
          commits: extended(commits, commitsOf(newest)),
          entries: correction.rejects ? extended(entries, queueOf(newest).last) : entries,
          applied: 0,
        });
        return { properties };
      },
    });
  }

  /** `basis` is a version in which neither table holds any listed message. */
  async #conclude(basis: IcebergTable): Promise<CommitOutcome | 'done'> {
    const pair = this.#pair;
    const { version } = this.#list;
    const streams = await skipChanges(basis, this.#list);
    if (streams.length > 0) return this.#correct(pair, { basis, streams }, false);

    // These commits also drop the manifests that list the removed files, with their partition values.
    const lastErasure = ({ metadata }: IcebergTable): Record<string, LastErasure> => ({
      [PROPERTY.lastErasure]: {
        atMs: Math.max(Date.now(), metadata['last-updated-ms']),
        sequence: metadata['last-sequence-number'],
      },
    });
    await pair.commit((rejects) => ({ properties: lastErasure(rejects) }), 'rejects');
    const { committed } = await pair.commit((main) => {
      const { required, applied } = erasureStateOf(main);
      if (required < version || isCorrectedSince(basis, main)) return undefined;
      return {
        // Applied entries of the queue hold bounds of the rejects' bytes.
        rejects: { add: [], remove: [] },
        properties: {
          ...withErasureState(main, { applied: Math.max(applied, version) }),
          ...lastErasure(main),
          // A producer may have sent a value as the name of a field or a type.
          [PROPERTY.undeclared]: [],
        },
      };
    });
    return committed ? 'done' : 'fenced';
  }

  /**
   * A table whose rollback undid nothing but erasures is sound again, now that they are redone. Any other stays as not
   * applied, because whoever undoes the rollback brings back what was removed since.
   */
  async #afterRollback(
    tables: Record<Side, IcebergTable>,
    rolledBack: RolledBack,
  ): Promise<CommitOutcome | 'done'> {
    const { catalog, despiteRollback } = this.#pair;
    const { commits, entries, applied } = erasureStateOf(tables.main);
    if (applied > 0) {
      await despiteRollback.commit((main) => ({ properties: withErasureState(main, { applied: 0 }) }));
      return 'committed';
    }
    const lostOnly = (run: ErasureRun | undefined, table: IcebergTable, count: number): boolean =>
      rolledBackCheckpoint(table) === undefined &&
      run?.until === count &&
      Number(lastCounted(table)?.summary[counterOf(table)] ?? -1) >= run.since;
    const { main, rejects } = tables;
    const { last } = queueOf(main);
    const side = SIDES.find((each) =>
      each === 'main'
        ? rolledBack.main && lostOnly(commits, main, commitsOf(main))
        : rolledBack.rejects && appliedBy(rejects) === last && lostOnly(entries, rejects, last),
    );
    if (!side) return 'done';
    const { committed } = await commitAction({ catalog, load: reloader(catalog, tables[side]) }, (newest) => {
      if (newest.version !== tables[side].version) return undefined;
      if (side === 'rejects') return { properties: { [PROPERTY.rejectsApplied]: last } };
      return {
        progress: { partitions: partitionsOf(main), files: [] },
        properties: withErasureState(main, { commits: extended(commits, commitsOf(main)) }),
      };
    });
    return committed ? 'committed' : 'fenced';
  }
}

/** The table must require this version of the list already. Gives the number of files that held listed messages. */
export async function removeListed(
  pair: TablePair,
  list: ErasureList,
  options: RemovalOptions,
): Promise<number> {
  const removal = new Removal(pair, list, options);
  for (let fenced = 0; fenced < MAX_FENCED_COMMITS;) {
    const outcome = await readNewest(pair.despiteRollback.loadMain, (main) => removal.step(main));
    if (outcome === 'done') return removal.rewritten;
    if (outcome === 'fenced') fenced++;
  }
  throw new UserError(
    `other processes changed table ${pair.name} under this erasure ${MAX_FENCED_COMMITS} times`,
    'the messages are listed as erased; run eventfold maintain to finish when those processes are done',
  );
}
