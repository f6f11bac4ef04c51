// The job's jar, submitted with Flink's own command line to a mini-cluster, against the Node runtime on the same topics.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startRegistryDouble } from '../support/registry-double/server.js';
import { rideAvroEncoder, rideSchemas } from '../../scripts/ride-avro.js';
import { rideEvents, rideJson } from '../../scripts/ride-events.js';
import { openCatalog } from '../../src/iceberg/catalog/open.ts';
import { maintain } from '../../src/runtime/maintain/maintain.ts';
import { readTable } from '../../src/tables/read.ts';
import { PROBE_SCHEMA } from '../compiler/functions/inputs.ts';
import { tracesOf } from '../runtime/erase/traces.ts';
import { connect } from '../sources/kafka/reading.ts';
import { SEED } from '../decode/arbitraries.ts';
import { outputOf, ROOT, startCli } from '../support/cli.ts';
import { createTopic, kafkaBrokers, produce as produceTo, produceWithJava } from '../support/kafka.ts';
import { framed } from '../support/registry.ts';
import { ACCESS, needSeaweed, startSeaweed } from '../support/seaweed.ts';
import { duckdb } from '../tables/parquet.ts';
import { functionsMapping } from './functions.ts';
import { needJava, packageJob, startJava } from './java.ts';

const RIDES = 'driver_ride_activity';
const ARCHIVE = 'rides_archive';
const TABLES = [ARCHIVE, ...[RIDES, 'functions', 'stops'].flatMap((name) => [name, `${name}_rejects`])];
const SECRET = 'ada-lovelace';
const DAY_MS = 86_400_000;
const PARTITIONS = 3;
const WAIT = { timeout: 400_000, interval: 250 };

const dir = mkdtempSync(join(tmpdir(), 'eventfold-flink-'));
const jar = join(dir, 'job/target/eventfold-job.jar');
/** The same jar under the same kind of class loader, without the seconds that its upload takes each time. */
const IN_PLACE = [
  ...['-C', String(pathToFileURL(jar)), '-c', 'eventfold.job.Job'],
  join(dir, 'job/target/original-eventfold-job.jar'),
];
const events = rideEvents({ eventsPerSecond: 0.01 });
let brokers, registry, topic, trips, encode, cluster, ready;
/** What the Node runtime makes of the topics, until they get more. */
let expected;

function produce(topic: string, messages) {
  expected = undefined;
  return produceTo(
    brokers,
    topic,
    messages.map((message, i) => ({ partition: i % PARTITIONS, ...message })),
  );
}

/** Rides over many days in both formats, and one of each kind of message that gives no row. */
function rides(count: number) {
  const good = Array.from({ length: count }, (_, i) => (i % 5 ? encode : rideJson)(events.next().value));
  const bad = [null, '', '{"Nope": {}}', '{"a"', framed(999, Buffer.alloc(1)), good[1].subarray(0, 9)];
  return [...good, ...bad].map((value, i) => ({ value, key: `k${i}`, headers: { h: ['1', '2'] } }));
}

/** The job's mappings have dropped `note`, which the earlier ones declare. */
const stopsMap = (columns = 'place STRING', clauses = 'DROPPED note') => `
  SOURCE trips TOPIC '${trips}';
  EVENT Trip (times BIGINT[], note STRING, place STRING);
  TABLE stops (stoppedAt TIMESTAMPTZ NOT NULL, ${columns}) SOURCE trips
  PARTITION BY day(stoppedAt) CLUSTER BY stoppedAt RETAIN 30 DAYS ${clauses};
  FROM Trip UNNEST times AS ms EMIT stoppedAt = required(epoch_ms(ms)), ...;`;

/** A row that stays, one that is too old, a message that has expired, and one that keeps its second row. */
function tripsOfEveryAge() {
  const [now, old] = [Date.now(), Date.now() - 40 * DAY_MS];
  const trip = (sentMs: number, ...times: number[]) => ({
    value: JSON.stringify({ times, note: 'n', place: 'here' }),
    timestamp: String(sentMs),
    partition: 0,
  });
  return [trip(now, now), trip(now, now, Math.floor(now / 1000)), trip(old, old), trip(old, old, now)];
}

const eventfold = (args: string[], env = {}) => outputOf(dir, args, env);

async function setUp() {
  registry = await startRegistryDouble();
  encode = await rideAvroEncoder(registry.url);
  topic = await createTopic(brokers, { partitions: PARTITIONS });
  const probes = await createTopic(brokers, { partitions: PARTITIONS });
  const { map, cases } = await functionsMapping(SEED + 1, { probes: 60, events: 10, topic: probes });
  const { id } = registry.register('probe', PROBE_SCHEMA);
  await produce(
    probes,
    cases.map(({ body, rule }) => ({ value: framed(id, body), headers: { rule } })),
  );
  await produce(topic, rides(500));
  // No mapping reads this key, and the archive keeps its schema all the same.
  await produce(topic, [
    { key: framed(registry.register('key', { type: 'int' }).id, Buffer.alloc(1)), value: null },
  ]);
  trips = await createTopic(brokers);
  await produce(trips, tripsOfEveryAge());

  cpSync(join(ROOT, 'mappings'), join(dir, 'mappings'), { recursive: true });
  mkdirSync(join(dir, 'mappings/probes'));
  const ridesMap = join(dir, 'mappings/rides.map');
  writeFileSync(ridesMap, readFileSync(ridesMap, 'utf8').replace("'ride-events'", `'${topic}'`));
  writeFileSync(join(dir, 'mappings/functions.map'), map);
  writeFileSync(join(dir, 'mappings/stops.map'), stopsMap());
  writeFileSync(join(dir, 'mappings/probes/probe.avsc'), JSON.stringify(PROBE_SCHEMA));
  await eventfold(['compile', '--target', 'flink', '--out', 'job']);
  cluster = startJava('Cluster.java', await packageJob(join(dir, 'job')), [dir], {
    AWS_ACCESS_KEY_ID: ACCESS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: ACCESS.secretAccessKey,
  });
}

beforeEach((context) => {
  if (!ready) needJava(context);
  brokers = kafkaBrokers(context);
  return (ready ??= setUp());
}, 1_200_000);

afterAll(async () => {
  await Promise.all([cluster?.stop(), registry?.stop()]);
  rmSync(dir, { recursive: true, force: true });
});

const kafka = () => ['--brokers', brokers, '--registry', registry.url];
const ask = (...words: string[]) => cluster.ask(words.join('\t'));

function flinkRun(args: string[], options: string[] = [], program = IN_PLACE, connection = kafka()) {
  const checkpoints = `-Dexecution.checkpointing.dir=${pathToFileURL(join(dir, 'checkpoints'))}`;
  return ask(
    'flink',
    'run',
    '-d',
    checkpoints,
    ...options,
    ...program,
    ...connection,
    '--parallelism',
    '2',
    ...args,
  );
}

async function submit(...given: Parameters<typeof flinkRun>) {
  const printed = await flinkRun(...given);
  expect(printed).toMatch(/JobID \w+/);
  return /JobID (\w+)/.exec(printed)![1]!;
}

const ending = (job: string) =>
  vi.waitUntil(
    async () => /^(FINISHED|FAILED|CANCELED|RESTARTING).*/s.exec(await ask('status', job))?.[0],
    WAIT,
  );

async function rowsIn(warehouse: string, table = RIDES) {
  const { files = [] } = (await readTable(warehouse, table, { withArchives: true })) ?? {};
  return files.reduce((sum, file) => sum + file.rowCount, 0);
}

/** Whether the archive has every message of the topic that is not erased. */
async function isArchived(warehouse: string, erased = 0) {
  const { client } = await connect(brokers);
  const [{ id }] = await client.topics([topic]);
  const streams = Array.from({ length: PARTITIONS }, (_, partition) => ({ id, name: topic, partition }));
  const ends = await client.offsets(streams, 'latest');
  // The transactions took two markers, and two offsets for aborted messages.
  return (await rowsIn(warehouse, ARCHIVE)) === ends.reduce((sum, end) => sum + end) - 4 - erased;
}

/** Sends a message with a schema of its own, and gives a count of the times that the registry was asked for that. */
async function marker() {
  const { id } = registry.register('marker', {
    ...rideSchemas()[0],
    name: `Marker${registry.requests.length}`,
  });
  await produce(topic, [{ value: framed(id, Buffer.alloc(0)) }]);
  return () => registry.requests.filter(({ path }) => path === `/schemas/ids/${id}`).length;
}

/** Each table's rows as text, so that no digit is lost. Each runtime words a reject's message in its own way. */
async function contents(flags: string[], env = {}) {
  const selects = TABLES.map((table) => {
    const columns = table.endsWith('_rejects') ? '* EXCLUDE (rejectedAt, message)' : '*';
    return `SELECT '${table}' AS t, CAST(r AS STRING) AS line FROM (SELECT ${columns} FROM ${table}) r`;
  });
  const sql = `FROM (${selects.join(' UNION ALL ')}) ORDER BY ALL`;
  return JSON.parse(await eventfold(['query', sql, '--format', 'json', ...flags], env));
}

async function byNode() {
  if (expected) return expected;
  await eventfold(['run', '--until-caught-up', '--workers', '1', '--warehouse', 'by-node', ...kafka()]);
  const rows = await contents(['--warehouse', 'by-node']);
  expect(new Set(rows.map(({ t }) => t))).toEqual(new Set(TABLES));
  return (expected = rows);
}

test('a table moves from run to Flink, through a lost task manager and a savepoint, with each message once or erased', async () => {
  const warehouse = join(dir, 'moved');
  const at = ['--warehouse', warehouse];
  const rowCount = () => rowsIn(warehouse);
  // Checkpoints happen only when the test asks.
  const args = [...at, '--checkpoint-interval', '1000h', '--checkpoint-pause', '0s'];
  const checkpointUntil = (job: string, count: number) =>
    vi.waitUntil(
      async () => {
        expect(await ask('status', job)).not.toMatch(/^FAILED/);
        await ask('checkpoint', job);
        return (await rowCount()) >= count;
      },
      { ...WAIT, interval: 500 },
    );

  // The functions are left to Flink.
  const ridesOnly = join(dir, 'rides-only');
  cpSync(join(dir, 'mappings'), join(ridesOnly, 'mappings'), { recursive: true });
  rmSync(join(ridesOnly, 'mappings/functions.map'));
  writeFileSync(join(ridesOnly, 'mappings/stops.map'), stopsMap('note STRING, place STRING', ''));
  const running = startCli(ridesOnly, [
    'run',
    '--workers',
    '1',
    '--commit-interval',
    '100ms',
    ...at,
    ...kafka(),
  ]);
  await vi.waitUntil(async () => (await rowCount()) === 500, WAIT);
  await vi.waitUntil(async () => (await readTable(warehouse, 'stops'))?.files.length, WAIT);
  expect(await flinkRun(args)).toContain('Run eventfold handover');
  expect(await eventfold(['handover', '--yes', ...at])).toContain(
    `${RIDES} is now Flink's. The job begins at its offsets in 3 partitions.`,
  );
  await produce(topic, rides(500));
  expect(await running.exited).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('handed over to Flink'),
  });
  await produce(trips, tripsOfEveryAge());
  const [aborted, committed] = [0, 1].map(() =>
    rides(2)
      .slice(0, 2)
      .map(({ value }) => ({ value })),
  );
  await produceWithJava(brokers, topic, [
    { transaction: 't', messages: aborted, end: 'abort' },
    { transaction: 't', messages: committed, end: 'commit' },
  ]);

  const job = await submit(args, [], [jar]);
  await checkpointUntil(job, 1002);

  // No checkpoint holds these rows, which the job has written by the time it meets the marker.
  await produce(topic, rides(500));
  const asked = await marker();
  await vi.waitUntil(() => asked() >= 1, WAIT);
  expect(await rowCount()).toBe(1002);
  await maintain({ warehouse, retainMs: 0 });
  const askedBefore = asked();
  await ask('lose-task-manager');
  await vi.waitUntil(() => asked() > askedBefore, WAIT);
  await checkpointUntil(job, 1502);

  const early = await ask('checkpoint', job);
  const kept = join(dir, 'early-checkpoint');
  cpSync(early.replace(/^file:/, ''), kept, { recursive: true });
  await produce(topic, rides(100));
  await checkpointUntil(job, 1602);
  const stopped = await ask('flink', 'stop', '-p', String(pathToFileURL(join(dir, 'savepoints'))), job);
  const [savepoint] = /file:\S+savepoint-[\w-]+/.exec(stopped) ?? expect.fail(stopped);
  await produce(topic, rides(100));

  // This leaves none of the job's files or snapshots, and the savepoint must still know what is committed.
  const [maintained] = await maintain({ warehouse, tables: [RIDES], retainMs: 0 });
  expect(maintained.after.files).toBeLessThan(maintained.before.files);
  const { snapshots } = (await openCatalog(warehouse).load(RIDES)).metadata;
  expect(snapshots.map(({ summary }) => summary.operation)).not.toContain('append');

  expect(await ending(await submit(args))).toMatch(/^FAILED.*so a start without state would repeat rows/s);
  expect(await ending(await submit(args, ['-s', kept]))).toMatch(
    /^FAILED.*so a start from checkpoint \d+ would/s,
  );
  const resumed = await submit(args, ['-s', savepoint]);
  await checkpointUntil(resumed, 1702);
  await vi.waitUntil(async () => (await ask('checkpoint', resumed)) && (await isArchived(warehouse)), WAIT);

  expect(await contents(at)).toEqual(await byNode());
  await eventfold(['check', '--deployed', ...at]);
  expect(await eventfold(['audit', ...at])).toContain('on Flink');

  // Without Kafka or the registry, the job's archive gives a new table the same rows.
  const again = join(dir, 'again');
  cpSync(join(ridesOnly, 'mappings'), join(again, 'mappings'), { recursive: true });
  const ridesMap = join(again, 'mappings/rides.map');
  writeFileSync(ridesMap, readFileSync(ridesMap, 'utf8').replace(RIDES, 'again'));
  await eventfold(['rebuild', 'again', '--project', again, ...at]);
  const differing = `FROM again EXCEPT ALL FROM ${RIDES}`;
  const sql = `SELECT (SELECT count(*) FROM again) AS n, count(*) AS differing FROM (${differing})`;
  expect(JSON.parse(await eventfold(['query', sql, '--format', 'json', ...at]))).toEqual([
    { n: 1702, differing: 0 },
  ]);

  // The first copies are committed, the second are in the job's open files during the erasure, and the third come later.
  const { type, fields } = events.next().value;
  const ride = rideJson({ type, fields: { ...fields, driverId: SECRET } });
  const secrets = [
    { value: ride, key: 'k' },
    { value: SECRET },
    { value: 'a long message that is named by a header', headers: { user: SECRET } },
  ];
  const secretsIn = async () => {
    const counts = [RIDES, `${RIDES}_rejects`, ARCHIVE].map(
      (table) =>
        `(SELECT count(*) FROM ${table} r WHERE contains(CAST(r AS STRING), '${SECRET}')) AS ${table}`,
    );
    return Object.values(
      JSON.parse(await eventfold(['query', `SELECT ${counts}`, '--format', 'json', ...at]))[0],
    );
  };
  await produce(topic, secrets);
  await vi.waitUntil(async () => (await ask('checkpoint', resumed)) && (await isArchived(warehouse)), WAIT);
  await vi.waitUntil(
    async () => (await ask('checkpoint', resumed)) && `${await secretsIn()}` === '1,2,3',
    WAIT,
  );
  await produce(topic, [...secrets, ...rides(3).slice(0, 3)]);
  const seen = await marker();
  await vi.waitUntil(() => seen() >= 2, WAIT);
  const erasing = ['erase', RIDES, '--where', `driverId = '${SECRET}'`, '--containing', SECRET, '--yes'];
  expect(await eventfold([...erasing, ...at])).toContain('3 messages');
  await checkpointUntil(resumed, 1705);
  await produce(topic, [...secrets, ...rides(3).slice(0, 3)]);
  await checkpointUntil(resumed, 1708);
  await vi.waitUntil(
    async () => (await ask('checkpoint', resumed)) && (await isArchived(warehouse, 9)),
    WAIT,
  );
  expect(await secretsIn()).toEqual([0, 0, 0]);
  expect(await rowCount()).toBe(1708);

  const dropping = join(ridesOnly, 'mappings/stops.map');
  writeFileSync(dropping, stopsMap('times BIGINT[]', 'DROPPED note, place'));
  await eventfold(['handover', '--project', ridesOnly, ...at]);
  await ask('checkpoint', resumed);
  expect(await ending(resumed)).toMatch(/^FAILED.*Table stops has dropped place, which this job writes/s);

  // As if the job's last commits had come a minute later, which lets its abandoned files go.
  const later = { 'eventfold.flink.commit-times': JSON.stringify(Array(3).fill(Date.now() + 61_000)) };
  for (const name of [RIDES, `${RIDES}_rejects`, ARCHIVE])
    await openCatalog(warehouse).commit(name, [], [{ action: 'set-properties', updates: later }]);
  await maintain({ warehouse, retainMs: 0 });
  expect(await tracesOf(SECRET, warehouse)).toEqual([]);

  // Iceberg's Java reader would skip rows by a range of UUIDs.
  const { files } = await readTable(warehouse, 'functions');
  const ranges = await (
    await duckdb()
  ).runAndReadAll(
    `SELECT path_in_schema, bool_or(stats_min_value IS NOT NULL) FROM parquet_metadata([${files.map(({ path }) => `'${path}'`)}])
     WHERE path_in_schema IN ('whole, id1', '_offset') GROUP BY 1 ORDER BY 1`,
  );
  expect(ranges.getRows()).toEqual([
    ['_offset', true],
    ['whole, id1', false],
  ]);
}, 1_200_000);

test.for(['S3', 'a REST catalog'])(
  'a run into %s gives the same tables, less what was erased',
  { timeout: 900_000 },
  async (kind, context) => {
    needSeaweed(context);
    const seaweed = await startSeaweed();
    onTestFinished(seaweed.stop);
    if (kind !== 'S3') seaweed.makeTableBucket('warehouse');
    const at =
      kind === 'S3'
        ? ['--warehouse', 's3://lake/tables']
        : ['--catalog', seaweed.catalog, '--warehouse', 's3://warehouse'];
    const erased = `{"times": "erased from ${kind} before the job began"}`;
    writeFileSync(join(dir, 'erased.jsonl'), `${erased}\n{"times": []}\n`);
    const loaded = await startCli(dir, ['ingest', 'erased.jsonl', '--source', 'trips', ...at], seaweed.env)
      .exited;
    expect(loaded.stdout + loaded.stderr).toContain('1 rejected');
    await eventfold(['erase', '--containing', `erased from ${kind}`, '--yes', ...at], seaweed.env);
    await produce(trips, [{ value: erased }]);
    await eventfold(['handover', '--yes', ...at], seaweed.env);
    const job = await submit([...at, '--bounded', '--iceberg', `s3.endpoint=${seaweed.endpoint}`]);
    expect(await ending(job)).toBe('FINISHED');
    await eventfold(['maintain', '--retain', '0s', ...at], seaweed.env);
    const all = await byNode();
    const kept = all.filter(({ line }) => !line.includes(`erased from ${kind}`));
    expect(kept).toHaveLength(all.length - 1);
    expect(await contents(at, seaweed.env)).toEqual(kept);
  },
);

test('the job refuses a table of other topics, and a log that has lost what the table read', async () => {
  const at = ['--warehouse', join(dir, 'refused')];
  await eventfold(['handover', '--yes', ...at]);
  const catalog = openCatalog(at[1]);
  const set = (name, value) =>
    catalog.commit(RIDES, [], [{ action: 'set-properties', updates: { [name]: JSON.stringify(value) } }]);
  const [{ id: topicId }] = await (await connect(brokers)).client.topics([topic]);

  await set('eventfold.flink.topics', [{ names: ['production'] }, { matching: 'production-.*' }]);
  expect(await flinkRun(at)).toContain(`eventfold handover --accept-moved ${RIDES}`);
  await set('eventfold.partitions', [
    { topicId, topic, partition: 0, nextOffset: 1_000_000, leaderEpoch: 0 },
  ]);
  expect(await flinkRun(at)).toMatch(/Offsets \d+\.\.999999 of topic \S+ partition 0 were read before/);
}, 900_000);

test('with no registry or a wrong one, the job fails and does not reject the topic', async () => {
  const at = ['--warehouse', join(dir, 'unregistered')];
  await eventfold(['handover', '--yes', ...at]);
  const empty = await startRegistryDouble();
  onTestFinished(() => empty.stop());
  const endingWith = async (...flags: string[]) =>
    ending(await submit([...at, '--bounded'], [], IN_PLACE, ['--brokers', brokers, ...flags]));

  expect(await endingWith()).toMatch(/^FAILED.*no registry was given. Add --registry/s);
  expect(await endingWith('--registry', empty.url)).toMatch(/^FAILED.*name schemas that cannot be had/s);
  expect(await readTable(at[1], 'functions_rejects')).toMatchObject({ files: [] });
}, 900_000);

test('of two jobs on one table, the second to commit fails, and the first expires snapshots and notices a rollback', async () => {
  const at = ['--warehouse', join(dir, 'contended')];
  await eventfold(['handover', '--yes', ...at]);
  const args = [...at, '--parallelism', '1', '--checkpoint-interval', '1000h', '--checkpoint-pause', '0s'];
  const jobs = [await submit(args), await submit(args)];
  // A task looks at its table while it starts, so both jobs have found the tables empty once all their tasks run.
  for (const job of jobs) await vi.waitUntil(async () => (await ask('tasks', job)) === 'RUNNING', WAIT);

  const rowCount = () => rowsIn(at[1]!);
  await vi.waitUntil(async () => (await ask('checkpoint', jobs[0])) && (await rowCount()) > 0, WAIT);
  await vi.waitUntil(
    async () => (await ask('checkpoint', jobs[1])) && /^FAIL/.test(await ask('status', jobs[1])),
    WAIT,
  );
  expect(await ending(jobs[1])).toMatch(/^FAILED.*Another job has written/s);

  // A count of rows would not tell, since the first job's last checkpoint may still be on its way to the table.
  const catalog = openCatalog(at[1]);
  const adding = (await catalog.load(RIDES)).metadata.snapshots.filter(
    ({ summary }) => summary['added-records'],
  );
  expect(new Set(adding.map(({ summary }) => summary['flink.job-id']))).toEqual(new Set([jobs[0]]));
  const updates = { 'history.expire.max-snapshot-age-ms': '1', 'history.expire.min-snapshots-to-keep': '2' };
  expect(await catalog.commit(RIDES, [], [{ action: 'set-properties', updates }])).toBe('committed');
  await vi.waitUntil(async () => {
    await produce(topic, rides(2).slice(0, 1));
    await ask('checkpoint', jobs[0]);
    const { metadata } = await catalog.load(RIDES);
    return metadata['last-sequence-number'] >= 20 && metadata.snapshots.length < 10;
  }, WAIT);
  await eventfold(['audit', ...at]);

  // The next commit would hide a rollback, so the job fails before it.
  const before = await rowCount();
  const whole = (await catalog.load(RIDES)).metadata['current-snapshot-id'];
  await catalog.commit(RIDES, [], [{ action: 'remove-properties', removals: Object.keys(updates) }]);
  await produce(topic, rides(2).slice(0, 1));
  await vi.waitUntil(async () => (await ask('checkpoint', jobs[0])) && (await rowCount()) > before, WAIT);
  await catalog.commit(
    RIDES,
    [],
    [{ action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': whole }],
  );
  await produce(topic, rides(2).slice(0, 1));
  await vi.waitUntil(
    async () => (await ask('checkpoint', jobs[0])) && /^FAIL/.test(await ask('status', jobs[0])),
    WAIT,
  );
  expect(await ending(jobs[0])).toMatch(new RegExp(`^FAILED.*Table ${RIDES} was rolled back`, 's'));
}, 900_000);
