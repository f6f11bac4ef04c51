// The ride job as one would write it without eventfold: kafkajs, avsc and DuckDB through their public interfaces.
// It reads the topic to its present end into Parquet files. Its one argument is its settings, as JSON.
import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { kafkaClient, withAdmin } from '../../scripts/ride-topic.js';

const settings = JSON.parse(process.argv[2]);
const offsets = await withAdmin(kafkaClient(settings.brokers), (admin) =>
  admin.fetchTopicOffsets(settings.topic),
);
const backlog = offsets.filter(({ low, high }) => low !== high);

// The same room for garbage as eventfold gives its workers.
setFlagsFromString('--initial-old-space-size=128');
await Promise.all(
  Array.from({ length: Math.min(settings.workers, backlog.length) }, (_, index) => {
    const share = backlog.filter((_, position) => position % settings.workers === index);
    const ends = new Map(share.map(({ partition, high }) => [partition, Number(high)]));
    return once(
      new Worker(new URL('worker.js', import.meta.url), { workerData: { ...settings, ends } }),
      'exit',
    );
  }),
);
