// Answers that AWS and proxies give, and that the store which the other tests run never does.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RestCatalog } from '../../src/iceberg/catalog/rest.ts';
import { newMetadata } from '../../src/iceberg/spec/metadata.ts';
import { requirementsOf } from '../../src/iceberg/spec/requirements.ts';
import { S3Storage } from '../../src/iceberg/storage/s3.ts';
import { Origins } from '../../src/runtime/audit/origins.ts';
import { scratch } from '../support/cli.ts';
import { listenOnLoopback } from '../support/loopback.ts';

const serve = async (answer) => `http://${await listenOnLoopback(createServer(answer))}`;

async function storageOn(answer) {
  onTestFinished(() => void vi.unstubAllEnvs());
  const variables = {
    ...{ AWS_ENDPOINT_URL_S3: await serve(answer), AWS_REGION: 'us-east-1', AWS_PROFILE: undefined },
    ...{ AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret', EVENTFOLD_CACHE_DIR: scratch() },
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return new S3Storage();
}

const refusal = (code) => `<Error><Code>${code}</Code></Error>`;

test("a file reaches a bucket in another region whole, and the bucket's region is remembered", async () => {
  const requests = [];
  const storage = await storageOn(async (request, response) => {
    const region = request.headers.authorization.split('/')[2];
    requests.push([region, await text(request)]);
    if (region === 'eu-west-2') response.end();
    else response.writeHead(301, { 'x-amz-bucket-region': 'eu-west-2' }).end(refusal('PermanentRedirect'));
  });
  const path = storage.pathOf('s3://lake/t/a.parquet');
  await storage.makeFolder(dirname(path));
  writeFileSync(path, 'rows');
  await storage.publish([path]);
  await storage.write(path, Buffer.from('more'));
  expect(requests).toEqual([
    ['us-east-1', 'rows'],
    ['eu-west-2', 'rows'],
    ['eu-west-2', 'more'],
  ]);
});

test('a connection that stalls before or within its answer is replaced by a new one', async () => {
  const asked = new Set();
  const storage = await storageOn(({ url }, response) => {
    if (asked.has(url)) return response.end('whole');
    asked.add(url);
    if (url.includes('within')) response.writeHead(200, { 'content-length': 5 }).write('wh');
  });
  const read = async (name) => String(await storage.read(storage.pathOf(`s3://lake/${name}`)));
  expect(await Promise.all([read('before'), read('within')])).toEqual(['whole', 'whole']);
  // The last try may take a minute, so this limit fails a client that waits on the stalled connection.
}, 45_000);

test('to an audit, a missing object is damage and a refused one is not', async () => {
  const storage = await storageOn(({ url }, response) =>
    url.includes('gone')
      ? response.writeHead(404).end(refusal('NoSuchKey'))
      : response.writeHead(403).end(refusal('AccessDenied')),
  );
  const load = async (name) => {
    const origins = await Origins.open(storage);
    const files = [{ path: storage.pathOf(`s3://lake/${name}`), sizeBytes: 1 }];
    await origins.load({ files }, { files: [] }).finally(origins.close);
    return origins.damagedFiles;
  };
  expect(await load('gone')).toMatchObject([{ path: 's3://lake/gone' }]);
  await expect(load('private')).rejects.toThrow('403 AccessDenied');
});

test('a commit that is redirected does not pass for committed', async () => {
  const catalog = await serve(({ url }, response) =>
    url.startsWith('/moved')
      ? response.end('{}')
      : response.writeHead(301, { location: `/moved${url}` }).end(),
  );
  await expect(new RestCatalog({ catalog }).commit('t', [], [])).rejects.toThrow('status 301');
});

const EMPTY = {
  schema: { type: 'struct', 'schema-id': 0, fields: [] },
  spec: { 'spec-id': 0, fields: [] },
  properties: {},
};

/** A catalog whose `answer` gives a body, or a status. It notes each request but that for its configuration. */
async function catalogWith(config, answer) {
  const requests = [];
  const catalog = await serve(async (request, response) => {
    const { method, url, headers } = request;
    if (url === '/v1/config') return response.end(JSON.stringify(config(catalog)));
    const body = JSON.parse((await text(request)) || 'null');
    requests.push({ line: `${method} ${url}`, token: headers.authorization, body });
    const reply = answer(requests.at(-1));
    return typeof reply === 'number' ? response.writeHead(reply).end() : response.end(JSON.stringify(reply));
  });
  return { catalog, requests };
}

test("a catalog's address, prefix and separator are obeyed, and a namespace's parents are made", async () => {
  const { catalog, requests } = await catalogWith(
    (own) => ({
      defaults: { prefix: 'unused' },
      overrides: { uri: `${own}/eu/`, prefix: 'main%7Clake', 'namespace-separator': '%2E' },
    }),
    ({ line }) => (line.startsWith('GET') ? 404 : {}),
  );
  await new RestCatalog({ catalog, namespace: 'a b.c' }).create('t', EMPTY);
  const base = '/eu/v1/main%7Clake/namespaces';
  expect(requests.map(({ line, body }) => [line, body?.namespace])).toEqual([
    [`GET ${base}/a%20b%2Ec`, undefined],
    [`GET ${base}/a%20b`, undefined],
    [`POST ${base}`, ['a b']],
    [`POST ${base}`, ['a b', 'c']],
    [`POST ${base}/a%20b%2Ec/tables`, undefined],
  ]);
});

test("a commit goes with the table's token while that is good, and removes snapshots one by one", async () => {
  const metadata = newMetadata('s3://lake/t', EMPTY);
  const { catalog, requests } = await catalogWith(
    () => ({}),
    ({ token }) => (token === 'Bearer table' ? 419 : { metadata, config: { token: 'table' } }),
  );
  const client = new RestCatalog({ catalog, token: 'own' });
  await client.load('t');
  const updates = [{ action: 'remove-snapshots', 'snapshot-ids': [1, 2] }];
  expect(await client.commit('t', [], updates)).toBe('committed');
  expect(requests.map(({ token }) => token)).toEqual(['Bearer own', 'Bearer table', 'Bearer own']);
  expect(requests[2].body.updates.map((update) => update['snapshot-ids'])).toEqual([[1], [2]]);
});

test.for([true, false])('an unchanged table is not sent again (with ETags: %s)', async (hasEtags) => {
  const empty = newMetadata('s3://lake/t', EMPTY);
  let snapshots = [{ 'snapshot-id': 1 }, { 'snapshot-id': 2 }];
  const sent = [];
  const catalog = await serve(({ url, headers }, response) => {
    if (url === '/v1/config') return response.end('{}');
    const id = snapshots.length;
    if (headers['if-none-match'] === `"${id}"`) return response.writeHead(304).end();
    const listed = url.endsWith('?snapshots=refs') ? snapshots.slice(-1) : snapshots;
    sent.push(listed.length);
    const metadata = { ...empty, snapshots: listed, 'current-snapshot-id': id, 'last-sequence-number': id };
    if (hasEtags) response.setHeader('etag', `"${id}"`);
    response.end(JSON.stringify({ metadata, 'metadata-location': `v${id}` }));
  });
  const client = new RestCatalog({ catalog });
  const first = await client.load('t');
  expect(await client.load('t')).toBe(first);
  snapshots = [...snapshots, { 'snapshot-id': 3 }];
  expect((await client.load('t')).metadata.snapshots).toEqual(snapshots);
  expect(sent).toEqual(hasEtags ? [2, 1, 3] : [2, 1, 1, 3]);
});

test('an answer that keeps coming may take longer than the catalog may be silent', async () => {
  const answers = [];
  const catalog = await serve(({ url }, response) =>
    url === '/v1/config' ? response.end('{}') : answers.push(response),
  );
  const realTimeout = setTimeout;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const pause = () => new Promise((resolve) => realTimeout(resolve, 50));
  const listing = new RestCatalog({ catalog }).list();
  while (answers.length === 0) await pause();
  for (const piece of ['{"identifiers"', ':[{"name"', ':"t"}', ']}']) {
    answers[0].write(piece);
    await pause();
    vi.advanceTimersByTime(1500);
  }
  answers[0].end();
  expect(await listing).toEqual(['t']);
});

test('a commit asserts the ids that it counts on from, and the refs that its expiry spared', () => {
  const base = { ...newMetadata('s3://lake/t', EMPTY), refs: { kept: { 'snapshot-id': 7, type: 'tag' } } };
  const asked = (action) => requirementsOf(base, [{ action }]).slice(3);
  expect(
    ['add-snapshot', 'add-schema', 'add-spec', 'set-default-spec', 'remove-snapshots'].map(asked),
  ).toEqual([
    [],
    [{ type: 'assert-last-assigned-field-id', 'last-assigned-field-id': 0 }],
    [{ type: 'assert-last-assigned-partition-id', 'last-assigned-partition-id': 999 }],
    [{ type: 'assert-default-spec-id', 'default-spec-id': 0 }],
    [{ type: 'assert-ref-snapshot-id', ref: 'kept', 'snapshot-id': 7 }],
  ]);
});

test('keys from a catalog are asked for again once they have expired', async () => {
  let [good, vended] = ['first', 'first'];
  await storageOn(({ headers }, response) =>
    headers.authorization.includes(`=${good}/`) && !headers['x-amz-security-token']
      ? response.end('bytes')
      : response.writeHead(400).end(refusal('ExpiredToken')),
  );
  const metadata = newMetadata('s3a://lake/t', EMPTY);
  const keys = (id) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'secret' });
  const { catalog } = await catalogWith(
    () => ({}),
    () => ({
      metadata,
      config: { ...keys('general'), 's3.session-token': 'general' },
      'storage-credentials': [
        { prefix: 's3://lake', config: keys('wide') },
        { prefix: 's3://lake/t', config: keys(vended) },
      ],
    }),
  );
  const { storage, root } = await new RestCatalog({ catalog }).load('t');
  const read = async () => String(await storage.read(`${root}/metadata/a`));
  expect(await read()).toBe('bytes');
  good = 'second';
  await expect(read()).rejects.toThrow('400 ExpiredToken');
  vended = 'second';
  expect(await read()).toBe('bytes');
});
