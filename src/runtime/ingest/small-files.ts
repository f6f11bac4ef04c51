// A commit costs far more than a small file does, so small files share one.
import { bufferOf } from '../../base/buffer.ts';
import { runsOf } from '../../base/collections.ts';
import type { RecordBlock, RecordFile } from '../../model/record-file.ts';
import { streamOf } from '../../tables/progress.ts';
import type { Counts } from '../../tables/counts.ts';
import type { OpenTable } from '../pipeline/open-tables.ts';
import type { SealedBatch } from '../pipeline/pipeline.ts';
import { rejectedCount } from '../pipeline/tally.ts';
import { candidateOf, pipelineOf, dryRun, streamNameOf, type FileJob } from './load.ts';
import { segmentOf } from './lane.ts';

const MAX_SMALL_FILE_BYTES = 2 ** 20;

interface FileStart {
  first: RecordBlock | undefined;
  /** For a small file: the same file read from memory, and the size of its records. */
  held?: { file: RecordFile; bytes: number };
}

export async function readStart(file: RecordFile, onCutShort: () => void): Promise<FileStart> {
  const blocks: RecordBlock[] = [];
  let bytes = 0;
  try {
    for await (const block of file.blocks({ onCutShort })) {
      if ((bytes += block.bytes.length) > MAX_SMALL_FILE_BYTES) return { first: blocks[0] ?? block };
      // The bytes are copied so that they do not keep a larger buffer alive.
      blocks.push({ ...block, bytes: Buffer.from(block.bytes) });
    }
  } catch (error) {
    if (blocks.length === 0) throw error;
    // Loading the file will meet the damage again, and report it.
    return { first: blocks[0] };
  }
  async function* fromMemory(): AsyncGenerator<RecordBlock> {
    for (const block of blocks) yield await Promise.resolve(block);
  }
  return { first: blocks[0], held: { file: { ...file, blocks: fromMemory }, bytes } };
}

/** Files with the same reading are decoded in the same way, and so can share a pipeline. */
const readingOf = ({ prepared }: FileJob): string => bufferOf(prepared.headers[0]!.value!).toString();

/**
 * Stores the files whose first record no other file has, with one commit for each table, and gives them. The rest are
 * left for `loadFile`, and so are all if the commit was fenced.
 */
export async function loadTogether(jobs: FileJob[], tables: OpenTable[]): Promise<Set<FileJob>> {
  const ingested = (await Promise.all(tables.map(({ store }) => store.files()))).flat();
  const heads = new Set(ingested.map(({ head }) => head));
  const taken = new Map<string, { job: FileJob; hash: string }>();

  const write = async (run: FileJob[]): Promise<SealedBatch[]> => {
    const pipeline = pipelineOf(run[0]!, tables);
    try {
      for (const job of run) {
        const { head, newHash } = await candidateOf(job, ingested);
        if (heads.has(head)) continue;
        heads.add(head);
        const stream = { id: head, name: streamNameOf(job.input), partition: 0 };
        for (const { table } of tables) pipeline.seek(stream, job.prepared.source.name, table.name, 0);
        const hash = newHash();
        for await (const block of job.file.blocks()) {
          hash.add(block);
          await pipeline.consume(segmentOf(job.prepared, stream, block));
        }
        job.result.records = hash.records;
        taken.set(head, { job, hash: hash.value });
      }
      return await pipeline.seal();
    } finally {
      await pipeline.abandon();
    }
  };
  const sealed: SealedBatch[] = [];
  for (const run of runsOf(jobs, readingOf)) sealed.push(...(await write(run)));

  let fenced = false;
  for (const { table, store } of tables) {
    const batches = sealed.filter((batch) => batch.table === table.name);
    if (batches.length === 0) continue;
    const advances = batches
      .flatMap(({ ranges }) => ranges)
      .map(({ stream: { id, name }, ...range }) => {
        return { kind: 'file', id, head: id, name, hash: taken.get(id)!.hash, ...range } as const;
      });
    const committed = new Map<string, Counts>();
    const undeclared = batches.flatMap((batch) => batch.undeclared);
    const outcome = await store.commit(
      {
        advances,
        files: batches.flatMap(({ files }) => files),
        rejectFiles: batches.flatMap(({ rejectFiles }) => rejectFiles),
        undeclared,
        fills: batches.flatMap(({ fills }) => fills),
      },
      (all) => all.forEach((advance) => committed.set(streamOf(advance).id, advance.counts)),
    );
    if (outcome === 'fenced') {
      fenced = true;
      continue;
    }
    if (table.archives !== undefined) continue;
    jobs[0]!.onUndeclared?.(undeclared);
    for (const [id, counts] of committed) {
      const { job } = taken.get(id)!;
      // The batch keeps one example of each reason for all its files, and each file must report its own.
      const own = rejectedCount(counts) > 0 ? await dryRun(job, () => false) : undefined;
      job.result.tallies.set(table.name, { counts, examples: own?.get(table.name)?.examples ?? {} });
    }
  }
  return new Set(fenced ? [] : [...taken.values()].map(({ job }) => job));
}
