// A worker thread's entry point.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { namedTopics } from '../../compiler/topics.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import { UserError } from '../../model/errors.ts';
import { kafkaClient, type KafkaClient } from '../../sources/kafka/client.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { writerSchemasOf } from '../pipeline/registry.ts';
import { Consumer } from './consumer.ts';
import { registryGuard } from './registry-guard.ts';
import { SchemaLookAhead } from './schema-look-ahead.ts';
import { DEFAULT_COMMIT_INTERVAL_MS } from './context.ts';
import type { FromWorker, TablePosition, ToWorker, WorkerSetup } from './worker-protocol.ts';

const REPORT_INTERVAL_MS = 250;

const port = parentPort!;
const send = (message: FromWorker): void => port.postMessage(message);
const warn = (message: string): void => send({ kind: 'warn', message });

/** The registry's schemas, with each wait for one reported to the main thread. */
function reportingSchemas(
  { registry, registryAccess, sources }: WorkerSetup,
  signal: AbortSignal,
): WriterSchemas {
  const schemas = writerSchemasOf({ registry, registryAccess, warn, signal }, namedTopics(sources));
  if (schemas === NO_REGISTRY) return schemas;
  let loading = 0;
  return {
    ...schemas,
    load(id) {
      loading++;
      send({ kind: 'registry', isWaiting: true });
      return schemas.load(id).finally(() => send({ kind: 'registry', isWaiting: --loading > 0 }));
    },
  };
}

async function work(setup: WorkerSetup): Promise<void> {
  const { sources, targets, brokers, kafkaAccess, commitIntervalMs = DEFAULT_COMMIT_INTERVAL_MS } = setup;
  const stopping = new AbortController();
  const { signal } = stopping;
  const connect = (): KafkaClient => kafkaClient({ brokers, kafkaAccess, warn, signal });
  const kafka = connect();
  const schemas = reportingSchemas(setup, signal);
  const lookAhead = schemas === NO_REGISTRY ? undefined : new SchemaLookAhead(schemas);
  const pipeline = new Pipeline({ sources, targets, schemas: lookAhead ?? schemas });

  let onAnswer: (reseek: TablePosition[]) => void;
  const ask = (question: FromWorker): Promise<TablePosition[]> => {
    send(question);
    return new Promise((resolve) => (onAnswer = resolve));
  };
  const consumer = new Consumer({
    kafka,
    pipeline,
    commitIntervalMs,
    lookAhead,
    check: registryGuard({ sources, targets, schemas, connect }),
    signal,
    commit: (batches) => ask({ kind: 'commit', batches }),
    expired: (earliest) => ask({ kind: 'expired', earliest }),
  });
  port.on('message', (message: ToWorker) => {
    if (message.kind === 'assign') consumer.reassign(message.assignments);
    else if (message.kind === 'answer') {
      // A worker asks only after it has sealed its batches, and reads nothing until the answer.
      if (message.erasures) pipeline.screenBy(message.erasures);
      onAnswer(message.reseek);
    } else if (message.kind === 'flush') consumer.flush(() => send({ kind: 'flushed' }));
    else stopping.abort();
  });
  const reporting = setInterval(() => {
    const { offsetsRead } = consumer;
    consumer.offsetsRead = 0;
    if (offsetsRead > 0) send({ kind: 'read', positions: pipeline.positions(), offsetsRead });
  }, REPORT_INTERVAL_MS);
  try {
    // A worker that has caught up may still be assigned the partitions of a process that died.
    while (!signal.aborted) {
      await once(port, 'message');
      await consumer.run();
      send({ kind: 'caught-up' });
    }
  } finally {
    clearInterval(reporting);
    stopping.abort();
    await kafka.close();
    await pipeline.abandon();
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
