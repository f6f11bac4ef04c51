// A worker thread's entry point.
import { parentPort, workerData } from 'node:worker_threads';
import { UserError } from '../../model/errors.ts';
import { registryClient } from '../../schemas/registry/client.ts';
import { ParquetWriter } from '../batch/parquet-writer.ts';
import { NO_REGISTRY, registrySchemas } from '../decode/writer-schemas.ts';
import { Pipeline } from '../pipeline.ts';
import { connectKafka } from '../sources/kafka/client.ts';
import { Consumer } from './consumer.ts';
import type { FromWorker, Place, ToWorker, WorkerSetup } from './protocol.ts';

const port = parentPort!;
const send = (message: FromWorker): void => port.postMessage(message);
const warn = (message: string): void => send({ kind: 'warn', message });

async function work({ sources, targets, brokers, registry, commitIntervalMs }: WorkerSetup): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const schemas = registry ? registrySchemas(registryClient({ url: registry, warn, signal })) : NO_REGISTRY;
  const kafka = await connectKafka({ brokers, warn, signal });
  const writer = await ParquetWriter.open();
  const pipeline = new Pipeline({ sources, targets, writer, schemas });

  let onCommitted: (reseek: Place[]) => void;
  const consumer = new Consumer({
    kafka,
    pipeline,
    commitIntervalMs,
    hasRegistry: registry !== undefined,
    signal,
    commit: (batches) => {
      send({ kind: 'commit', batches });
      return new Promise((resolve) => (onCommitted = resolve));
    },
  });
  try {
    await new Promise<void>((begin) => {
      port.on('message', (message: ToWorker) => {
        if (message.kind === 'assign') consumer.assign(message.places);
        else if (message.kind === 'committed') onCommitted(message.reseek);
        else stopping.abort();
        begin();
      });
    });
    await consumer.run();
  } finally {
    stopping.abort();
    await kafka.close();
    await pipeline.abandon();
    writer.close();
  }
}

try {
  await work(workerData as WorkerSetup);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  send({ kind: 'failed', message: error.message, help: error.help });
} finally {
  port.close();
}
