// Kafka into S3 through Iceberg's own REST handlers. Proxies before them and the store stand in for the catalogs of clouds.
import { createHash, createHmac } from 'node:crypto';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { SignatureV4 } from '@smithy/signature-v4';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { needJava, startJava } from '../flink/java.ts';
import { ENGINES_PYTHON, ICEBERG_JAR } from '../runner/engine-tools.js';
import { mavenArtifact } from '../runner/maven-artifacts.js';
import { proxyTo } from '../support/http-proxy.ts';
import { createTopic, kafkaBrokers } from '../support/kafka.ts';
import { numbered } from '../support/numbered.ts';
import { startRegistry } from '../support/registry.ts';
import { ACCESS, needSeaweed, startSeaweed } from '../support/seaweed.ts';
import { needEngines, startEngines } from '../tables/engines/engines.ts';

const dir = mkdtempSync(join(tmpdir(), 'eventfold-'));
const awsBundle = () =>
  mavenArtifact(
    'org.apache.iceberg:iceberg-aws-bundle:1.10.0',
    '172370cfc32a5f1ae5399b210e86fc04a366dc29a112d97ac8ffc74df7525596',
  );
const sqlite = () =>
  mavenArtifact(
    'org.xerial:sqlite-jdbc:3.50.3.0',
    'a3f53a2aa15ae9425a9e793bbe9c8e5288febeb4b65ef5c1a4e80d4c2045cf08',
  );
const NO_KEYS = { AWS_ACCESS_KEY_ID: '', AWS_SECRET_ACCESS_KEY: '' };
let brokers, seaweed, server, catalog, ready;

async function setUp() {
  seaweed = await startSeaweed();
  const spark = String(
    execFileSync(ENGINES_PYTHON, ['-c', 'import pyspark; print(pyspark.__path__[0] + "/jars", end="")']),
  );
  const sparkJars = readdirSync(spark)
    .filter((name) => /^(slf4j-api|hadoop-client)/.test(name))
    .map((name) => join(spark, name));
  const properties = {
    uri: `jdbc:sqlite:${dir}/catalog.db`,
    clients: 1,
    warehouse: 's3://lake/rest',
    'io-impl': 'org.apache.iceberg.aws.s3.S3FileIO',
    'client.region': 'us-east-1',
    ...{ 's3.endpoint': seaweed.endpoint, 's3.path-style-access': true },
    ...{ 's3.access-key-id': ACCESS.accessKeyId, 's3.secret-access-key': ACCESS.secretAccessKey },
  };
  const classPath = [ICEBERG_JAR, awsBundle(), sqlite(), ...sparkJars].join(delimiter);
  server = startJava(
    '../iceberg/RestServer.java',
    classPath,
    Object.entries(properties).map((pair) => pair.join('=')),
    seaweed.env,
  );
  catalog = `http://127.0.0.1:${await server.ask('')}`;
}

beforeEach((context) => {
  for (const need of [needJava, needSeaweed, needEngines]) need(context);
  brokers = kafkaBrokers(context);
  return (ready ??= setUp());
}, 600_000);

afterAll(async () => {
  await Promise.all([server?.stop(), seaweed?.stop()]);
  rmSync(dir, { recursive: true });
});

function tableIn(url: string, namespace: string, env = {}, clauses = '') {
  return numbered(
    brokers,
    ['--brokers', brokers, '--catalog', url, '--namespace', namespace],
    { ...seaweed.env, ...env },
    clauses,
  );
}

/** The catalog, with other settings for its clients. */
function catalogWith(defaults, around = (asked, forward) => forward()) {
  return proxyTo(catalog, (asked, forward) =>
    asked.url.startsWith('/v1/config')
      ? { status: 200, body: JSON.stringify({ defaults, overrides: {} }) }
      : around(asked, forward),
  );
}

const keysIn = async (Prefix: string) =>
  ((await seaweed.client.send(new ListObjectsV2Command({ Bucket: 'lake', Prefix }))).Contents ?? []).map(
    ({ Key }) => Key,
  );

test('three writers that are killed in turn load each event once, while Spark rewrites and expires', async () => {
  const engines = startEngines([awsBundle()]);
  onTestFinished(engines.stop);
  const spark = (sql: string) => engines.call('spark_rest', catalog, sql);
  const { start, succeed, send, loaded, sent } = await tableIn(catalog, 'eventfold');
  const writer = () => start('run', '--commit-interval', '200ms', '--session-timeout', '6s');
  const writers = [writer(), writer(), writer()];
  await send(30);
  await loaded();

  let isSending = true;
  onTestFinished(() => void (isSending = false));
  const sending = (async () => {
    while (isSending) await Promise.all([send(30), sleep(300)]);
  })();
  let rewritten = 0;
  for (let turn = 0; turn < writers.length || rewritten === 0; turn++) {
    // Spark may lose a race with a writer's own compaction.
    const [[files]] = await spark(
      "CALL system.rewrite_data_files(table => 'eventfold.t', options => map('rewrite-all', 'true'))",
    ).catch((error) => {
      expect(error.message).toMatch(/Cannot commit|CommitFailed/);
      return [[0]];
    });
    rewritten += files;
    const [killed] = writers.splice(turn % writers.length, 1, writer());
    expect(killed.child.exitCode, killed.output.stderr).toBeNull();
    killed.child.kill('SIGKILL');
  }
  isSending = false;
  await sending;
  await loaded();
  const [[, , , , lists]] = await spark(
    `CALL system.expire_snapshots(table => 'eventfold.t', older_than => TIMESTAMP '${new Date().toISOString()}', retain_last => 3)`,
  );
  expect(lists).toBeGreaterThan(0);
  await send(30);
  await loaded();
  expect(await spark('SELECT count(*), count(DISTINCT id) FROM t')).toEqual([[sent(), sent()]]);
  await succeed('audit');
}, 600_000);

test.for(['glue', 's3tables'])(
  "AWS's Java SDK accepts the signatures for %s, and refuses a wrong key's",
  async (service) => {
    const scopes = new Set();
    const url = await proxyTo(
      catalog,
      (asked, forward) => (scopes.add(asked.headers.authorization.split('/')[3]), forward()),
    );
    const signed = {
      EVENTFOLD_CATALOG_SIGV4: service,
      EVENTFOLD_WAREHOUSE: 'arn:aws:s3tables:us-east-1:1:bucket/a b',
    };
    const { succeed, send, loaded } = await tableIn(url, service, signed);
    await send(10);
    await succeed('run', '--until-caught-up');
    await loaded();
    expect([...scopes]).toEqual([service]);
    const stranger = await tableIn(url, service, { ...signed, AWS_SECRET_ACCESS_KEY: 'bad-s3cret' });
    const { stdout } = await stranger.start('doctor').exited;
    expect(stdout).toMatch(/failed +catalog: .*\n.*--catalog-sigv4/);
    expect(stdout).not.toContain('s3cret');
  },
);

test('a catalog that keeps the files itself, refuses tuning and wants encryption is loaded and published, and no erasure passes for clean', async () => {
  const puts = [];
  const store = await proxyTo(seaweed.endpoint, ({ method, url, headers }, forward) => {
    if (method === 'DELETE' || url.includes('list-type'))
      return { status: 403, body: '<Error><Code>AccessDenied</Code></Error>' };
    if (method === 'PUT') puts.push(headers['x-amz-server-side-encryption']);
    return forward();
  });
  const url = await catalogWith({ 's3.endpoint': store, 's3.sse.type': 's3' }, ({ url, body }, forward) =>
    url.endsWith('/tables') && body.includes('write.metadata.')
      ? { status: 400, body: '{"error": {"message": "not allowed"}}' }
      : forward(),
  );
  const env = { EVENTFOLD_REGISTRY: (await startRegistry()).url };
  const { start, succeed, send, loaded } = await tableIn(
    url,
    'managed',
    env,
    `PUBLISH TO '${await createTopic(brokers)}'`,
  );
  for (const count of [10, 20]) {
    await send(count);
    await succeed('run', '--until-caught-up');
  }
  await succeed('maintain');
  await loaded();
  await succeed('audit');
  expect([...new Set(puts)]).toEqual(['AES256']);
  const before = await keysIn('rest/managed');
  expect(await succeed('doctor')).toMatch(/ok +store: the catalog keeps the files/);
  expect(await keysIn('rest/managed')).toEqual(before);
  const { stdout, stderr } = await start('erase', 't', '--where', 'id = 1', '--yes').exited;
  expect(stdout + stderr).toContain('only the catalog may delete');
});

class Sha256 {
  constructor(key) {
    const hash = key ? createHmac('sha256', key) : createHash('sha256');
    return { update: (data) => hash.update(data), digest: async () => hash.digest() };
  }
}

test('a process with no keys has the catalog sign its requests', async () => {
  const signer = new SignatureV4({
    service: 's3',
    region: 'us-east-1',
    credentials: ACCESS,
    sha256: Sha256,
    uriEscapePath: false,
  });
  const url = await catalogWith(
    { 's3.remote-signing-enabled': 'true', 's3.signer.endpoint': 'v1/sign' },
    async (asked, forward) => {
      if (asked.url !== '/v1/sign') return forward();
      const { method, uri, headers } = JSON.parse(asked.body);
      const { pathname, searchParams } = new URL(uri);
      const mapped = (all, change) =>
        Object.fromEntries(Object.entries(all).map(([name, value]) => [name, change(value)]));
      const request = {
        method,
        path: pathname,
        query: Object.fromEntries(searchParams),
        headers: { 'x-amz-content-sha256': 'UNSIGNED-PAYLOAD', ...mapped(headers, String) },
      };
      return {
        status: 200,
        body: JSON.stringify({
          uri,
          headers: mapped((await signer.sign(request)).headers, (value) => [value]),
        }),
      };
    },
  );
  const { succeed, send, loaded } = await tableIn(url, 'remote', NO_KEYS);
  await send(10);
  await succeed('run', '--until-caught-up');
  await loaded();
  const before = await keysIn('rest/remote');
  expect(await succeed('doctor')).toMatch(/ok +store: files can be listed, written, read and deleted/);
  expect(await keysIn('rest/remote')).toEqual(before);
});

test('a catalog that cannot vend credentials is asked again without', async () => {
  let refusals = 0;
  const url = await proxyTo(catalog, ({ url, headers }, forward) => {
    if (!url.includes('/tables') || !headers['x-iceberg-access-delegation']) return forward();
    refusals++;
    const message = 'Credential vending was requested, but no credentials are available';
    return { status: 400, body: JSON.stringify({ error: { message } }) };
  });
  const { succeed, send, loaded } = await tableIn(url, 'unvended', NO_KEYS);
  await send(10);
  await succeed('run', '--until-caught-up');
  await loaded();
  expect(refusals).toBeGreaterThan(0);
});

test('doctor finds a store that ignores the condition of a put, and leaves nothing', async () => {
  const objects = new Map();
  const store = await proxyTo(seaweed.endpoint, ({ method, url, body }) => {
    const key = url.split('?')[0];
    if (url.includes('list-type')) return { status: 200, body: '<ListBucketResult/>' };
    if (method === 'PUT') objects.set(key, body);
    if (method === 'DELETE') objects.delete(key);
    return { status: 200, body: method === 'GET' ? objects.get(key) : '' };
  });
  const doctor = async (endpoint: string) =>
    (
      await numbered(brokers, ['--brokers', brokers, '--warehouse', 's3://lake/plain'], {
        ...seaweed.env,
        AWS_ENDPOINT_URL: endpoint,
      })
    ).start('doctor').exited;
  expect(await doctor(store)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/failed +store: .*If-None-Match/),
  });
  expect(objects.size).toBe(0);
  expect(await doctor(seaweed.endpoint)).toMatchObject({ status: 0 });
  expect(await keysIn('plain')).toEqual([]);
});
