// Finds the duplicates that have an erased key. They have no rows to show it, so they are read and mapped again.
import { getOrCompute } from '../../base/collections.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { type IcebergTable, readNewest } from '../../iceberg/table.ts';
import { streamKey } from '../../model/message.ts';
import { offsetSetOf, originsOf, type StreamOffsets, subtract, unite } from '../../model/offsets.ts';
import type { Plan } from '../../model/plan.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { type ErasureList, NO_ERASURES } from '../../tables/erasure/list.ts';
import { allFiles, readSegments } from '../../tables/ingested-files.ts';
import { readMarks } from '../../tables/ledger.ts';
import { isDuplicate } from '../../tables/marks.ts';
import { partitionsOf } from '../../tables/progress.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { admissionOf, type Decoding } from '../history/decoding.ts';
import { StoredMessages, type WantedRange } from '../history/messages.ts';
import { erasureScreen } from '../pipeline/erasure-screen.ts';
import { loadingSchemas, rowBatchOf } from '../pipeline/step.ts';

export interface DuplicatesOptions {
  catalog: Catalog;
  plan: Plan;
  kafka: KafkaClient | undefined;
  schemas: WriterSchemas;
}

async function markedDuplicates(main: IcebergTable): Promise<(WantedRange & StreamOffsets)[]> {
  const marks = await readMarks(main);
  const streams = [
    ...partitionsOf(main).map(({ topicId, topic, partition }) => ({
      kind: 'partition' as const,
      stream: { id: topicId, name: topic, partition },
    })),
    ...allFiles(await readSegments(main)).map(({ id, name }) => ({
      kind: 'file' as const,
      stream: { id, name, partition: 0 },
    })),
  ];
  return streams.flatMap(({ kind, stream }) => {
    const offsets = offsetSetOf(marks.get(streamKey(stream))?.filter(isDuplicate) ?? []);
    return offsets.length > 0 ? { ...stream, kind, stream, offsets } : [];
  });
}

export interface Duplicates {
  /** Those that have one of the keys. */
  matching: StreamOffsets[];
  /** Those that cannot be read again, so that nobody can tell. */
  unread: StreamOffsets[];
  /** All that were looked at. */
  seen: StreamOffsets[];
}

/** Looks for these keys among the table's messages that are duplicates, wholly or in part, other than the `excepted`. */
export async function findDuplicates(
  { catalog, plan, kafka, schemas }: DuplicatesOptions,
  pair: TablePair,
  { salt, keys }: Pick<ErasureList, 'salt' | 'keys'>,
  excepted: StreamOffsets[],
): Promise<Duplicates> {
  const hasKeys = keys.some((each) => each.table === pair.name);
  const marked = hasKeys ? await readNewest(pair.despiteRollback.loadMain, markedDuplicates) : [];
  const seen = subtract(marked, excepted);
  const table = plan.tables.find(({ name }) => name === pair.name);
  if (!table || seen.length === 0) return { matching: [], unread: unite(seen), seen };

  const rows = rowBatchOf(table);
  const batch = { rows, screens: [erasureScreen({ ...NO_ERASURES, salt, keys }, table, rows)] };
  const admissions = new Map<Decoding, ReturnType<typeof admissionOf>>();
  const found = [];
  const stored = await StoredMessages.open({ catalog, sources: plan.sources, table, kafka, schemas });
  try {
    const located = await stored.locate(seen);
    for await (const { stream, messages, decoding } of stored.read(located)) {
      const { admission, message } = getOrCompute(admissions, decoding, () => admissionOf(decoding, batch));
      while (messages.next()) {
        message.moveTo(stream, messages);
        const outcome = await loadingSchemas(decoding.schemas, () => admission.take(message));
        if (outcome === 'erased')
          found.push({ id: stream.id, partition: stream.partition, offset: messages.offset });
      }
      rows.clear();
    }
    const unread = unite(located.map(({ stream, missing }) => ({ ...stream, offsets: missing })));
    return { matching: originsOf(found), unread, seen };
  } finally {
    await stored.close();
  }
}
