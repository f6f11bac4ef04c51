// Wrote fixtures/warehouse-2, and is the pattern for the next format's. See fixtures/README.md before you run it.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startKafka } from '../../scripts/kafka-broker.js';
import { CLI, prepare, ROOT } from '../../scripts/prepare.js';

const FIXTURE = join(ROOT, 'test/release/fixtures/warehouse-2');
/** Iceberg records absolute paths, so the tables are written where the path says nothing of a machine. */
const PLACE = '/var/tmp/eventfold';

function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

if (existsSync(join(FIXTURE, 'warehouse')) && !process.argv.includes('--replace'))
  refuse('the warehouse is frozen; only before its format is released may --replace write it again');
if (existsSync(PLACE)) refuse(`${PLACE} is in the way`);

prepare();
process.env.EVENTFOLD_SECRET_PEOPLE = 'the secret of warehouse-2';
process.env.KAFKAJS_NO_PARTITIONER_WARNING = '1';
const { frozenTopic } = await import('./frozen-topic.js');

async function eventfold(...args) {
  console.error(`eventfold ${args.join(' ')}`);
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [CLI, ...args, '--project', 'project', '--warehouse', 'warehouse'],
    { cwd: PLACE },
  );
  process.stderr.write(stderr);
  return stdout;
}

const copy = (from, to = from) => cpSync(join(FIXTURE, from), join(PLACE, to), { recursive: true });

const kafka = process.env.EVENTFOLD_TEST_BROKERS ? undefined : await startKafka();
const topic = await frozenTopic(kafka?.brokers ?? process.env.EVENTFOLD_TEST_BROKERS);
const run = ['run', '--brokers', topic.brokers, ...topic.runFlags];
try {
  copy('project');
  copy('events');
  copy('first.map', 'project/mappings/orders.map');
  await topic.produce('first');
  await eventfold(...run);
  await eventfold('ingest', 'events/march.jsonl');
  await eventfold('erase', 'orders', '--where', "orderId = 'f-2'", '--yes');
  await topic.produce('lost', 'second');
  await eventfold(...run, '--accept-gaps');

  // Nothing runs after this, so April's records wait in the outbox, and only some rows have the new rule.
  copy('project');
  await eventfold('ingest', 'events/april.jsonl');
  await eventfold('rebuild', '--type', 'Shipped', '--yes');
  await eventfold('maintain', '--retain', '0s');
  await eventfold('audit', '--brokers', topic.brokers);

  mkdirSync(join(FIXTURE, 'answers'), { recursive: true });
  for (const query of ['all_rows', 'rejects'])
    writeFileSync(
      join(FIXTURE, `answers/${query}.json`),
      await eventfold('query', query, '--format', 'json'),
    );
  rmSync(join(FIXTURE, 'warehouse'), { recursive: true, force: true });
  cpSync(join(PLACE, 'warehouse'), join(FIXTURE, 'warehouse'), { recursive: true });
} finally {
  rmSync(PLACE, { recursive: true, force: true });
  topic.close();
  await kafka?.stop();
}
