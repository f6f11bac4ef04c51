// Plans a rebuild's chunks, and maps each into files that wait for their commit.
import { groupBy } from '../../base/collections.ts';
import { discard, type IcebergTable } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { offsetSetOf, outside } from '../../model/offsets.ts';
import type { CreateWriter, WrittenFile } from '../../parquet/file-writer.ts';
import { pathsOf } from '../../tables/file-groups.ts';
import { isOutboxFile } from '../../tables/outbox/actions.ts';
import { retainedDays } from '../../tables/period.ts';
import { type Side, type TablePair, SIDES } from '../../tables/table-pair.ts';
import { layoutOf } from '../../tables/table-store.ts';
import type { StoredMessages } from '../history/messages.ts';
import { OpenBatch } from '../pipeline/open-batch.ts';
import { publicationOf } from '../publish/outbox-writer.ts';
import { type Basis, rowLimitsOf, slotsWithRows } from './basis.ts';
import { addToChunk, type Chunk, planChunks } from './chunks.ts';
import { marksIn } from './compare.ts';
import { ChunkMapper, type MappedChunk } from './map-chunk.ts';
import { type Piece, type Selection, selectPieces } from './selection.ts';
import type { Shelf } from './shelf.ts';
import type { SlotRange } from './slots.ts';
import type { StoredOrigins } from './stored-origins.ts';
import type { RebuildTarget } from './target.ts';

export type MessageReader = Pick<StoredMessages, 'locate' | 'read' | 'close'>;

export interface StagedChunk {
  offsets: Chunk;
  /** Gives a copy, which the caller may change. */
  read: () => Promise<MappedChunk>;
  files: Record<Side, WrittenFile[]>;
  /** The outbox's files for the messages that get their first rows. */
  records: WrittenFile[];
  /** The streams that were doubted when it was mapped. */
  doubted: Set<string>;
}

export interface StagerOptions {
  pair: TablePair;
  target: RebuildTarget;
  selection: Selection;
  origins: StoredOrigins;
  shelf: Shelf;
  writer: CreateWriter;
  openMessages: () => Promise<MessageReader>;
  maxChunkOffsets: number;
  /** Commits nothing. */
  dryRun?: boolean | undefined;
  onRead: (messages: number) => void;
}

const offsetsOf = (pieces: Piece[]): Chunk =>
  new Map(
    [...groupBy(pieces, ({ stored }) => streamKey(stored.stream))].map(([key, own]) => [
      key,
      offsetSetOf(own),
    ]),
  );

function slotRangesOf(pieces: Piece[]): SlotRange[] {
  let slots = 0;
  return pieces.map(({ stored: { stream }, from, to }) => {
    slots += to - from;
    return { id: stream.id, partition: stream.partition, from, to, firstSlot: slots - (to - from) };
  });
}

type ChunkFiles = Pick<StagedChunk, 'files' | 'records'>;

function takeFiles(batch: OpenBatch): ChunkFiles {
  const files = batch.files.splice(0);
  return {
    files: { main: files.filter((file) => !isOutboxFile(file)), rejects: batch.rejectFiles.splice(0) },
    records: files.filter(isOutboxFile),
  };
}

export class Stager {
  /** The offsets that the table had read when chunks were last planned. */
  readonly planned: Chunk = new Map();
  readonly #options: StagerOptions;
  #messages: MessageReader | undefined;

  constructor(options: StagerOptions) {
    this.#options = options;
  }

  /** Whether `plan` would give any chunk. This reads no data file. */
  async hasWork(table: IcebergTable): Promise<boolean> {
    return (await this.#unplanned(table)).some(({ onlyDuplicates }) => !onlyDuplicates);
  }

  /** Plans chunks for the offsets that no earlier call has seen. */
  async plan(basis: Basis): Promise<Chunk[]> {
    const pieces = await this.#unplanned(basis.main.table);
    addToChunk(
      this.planned,
      [...basis.streams].map(([key, { offsets }]) => [key, offsets]),
    );
    // An archive is ahead of its tables, so one that is opened after this has all that was planned.
    await this.close();
    return planChunks(offsetsOf(pieces), basis.main.extents, this.#options.maxChunkOffsets);
  }

  async stage(basis: Basis, offsets: Chunk): Promise<StagedChunk> {
    const { pair, target, selection, origins, shelf, writer, openMessages, dryRun, onRead } = this.#options;
    const { table, tables } = target;
    const pieces = await selectPieces(
      basis.main.table,
      selection,
      ({ stream }) => offsets.get(streamKey(stream)) ?? [],
    );
    const ranges = slotRangesOf(pieces);
    const marks = await marksIn(basis, ranges);
    const rowLimits = await rowLimitsOf(basis, ranges, marks, origins);
    const publication = dryRun ? undefined : publicationOf(table, target.topic);
    const hadRows = publication && (await slotsWithRows(basis, ranges, origins));
    const messages = (this.#messages ??= await openMessages());

    const layouts = { rows: layoutOf(tables.main), rejects: layoutOf(tables.rejects) };
    for (const { dataDir } of Object.values(layouts)) await tables.main.storage.makeFolder(dataDir);
    const batch = new OpenBatch(
      {
        table,
        ...layouts,
        publication,
        retainedDays: retainedDays(tables.main, table.retain?.column),
        erasures: await pair.readErasures(),
      },
      writer,
    );
    try {
      const mapped = await new ChunkMapper(batch, selection).map({
        pieces,
        ranges,
        marks,
        rowLimits,
        hadRows,
        messages,
        onRead,
      });
      // The cache of an object store keeps a file for only so long.
      await tables.main.storage.publish(pathsOf([...batch.files, ...batch.rejectFiles]));
      return { offsets, read: await shelf.put(mapped), ...takeFiles(batch), doubted: basis.doubted };
    } catch (error) {
      await this.discard(takeFiles(batch));
      await batch.discard();
      throw error;
    }
  }

  /** Never pass a chunk whose files a commit may have taken. */
  async discard({ files, records }: ChunkFiles): Promise<void> {
    const { tables } = this.#options.target;
    for (const side of SIDES) await discard(tables[side], pathsOf(files[side].splice(0)));
    await discard(tables.main, pathsOf(records.splice(0)));
  }

  /** The next chunk reads the archives as they are by then. */
  async close(): Promise<void> {
    await this.#messages?.close();
    this.#messages = undefined;
  }

  #unplanned(table: IcebergTable): Promise<Piece[]> {
    return selectPieces(table, this.#options.selection, ({ stream, offsets }) =>
      outside(offsets, this.planned.get(streamKey(stream)) ?? []),
    );
  }
}
