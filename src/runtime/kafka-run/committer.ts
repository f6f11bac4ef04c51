import type { CommitOutcome } from '../../warehouse/store.ts';
import { removeFiles } from '../batch/remove-files.ts';
import type { OpenTable } from '../open-tables.ts';
import type { SealedBatch } from '../pipeline.ts';
import type { KafkaClient } from '../sources/kafka/client.ts';
import { recreated } from './subscriptions.ts';

/** Commits a worker's batch to its table, unless a topic is no longer the one that it was read from. */
export async function commitBatch(
  kafka: KafkaClient,
  { store }: OpenTable,
  batch: SealedBatch,
): Promise<CommitOutcome> {
  const { table, stretches, files, rejectFiles } = batch;
  try {
    const topics = await kafka.topics(stretches.map(({ stream }) => stream.name));
    const gone = stretches.find(({ stream }) => !topics.some(({ id }) => id === stream.id));
    if (gone) throw recreated(gone.stream.name, table);
  } catch (error) {
    await removeFiles([...files, ...rejectFiles]);
    throw error;
  }
  const outcome = await store.commit({
    advances: stretches.map(({ stream: { id, name, partition }, ...stretch }) => ({
      kind: 'partition',
      topicId: id,
      topic: name,
      partition,
      ...stretch,
    })),
    files,
    rejectFiles,
  });
  if (outcome === 'committed') {
    const positions = stretches.map(({ stream, to }) => ({ stream, offset: to }));
    await kafka.commitGroupOffsets(`eventfold-${table}`, positions);
  }
  return outcome;
}
