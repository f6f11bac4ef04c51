import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { registryClient } from '../../src/schemas/registry/client.ts';
import { referencesOf } from '../../src/schemas/registry/references.ts';
import { registryAddress } from '../../src/schemas/registry/requests.ts';
import { subjectsOf } from '../../src/schemas/registry/subjects.ts';
import { record } from '../compiler/check/project.ts';
import { startRegistry } from '../support/registry.ts';
import { listenOnLoopback } from '../support/loopback.ts';

async function serve(handle) {
  const server = createServer(handle);
  return `http://${await listenOnLoopback(server)}`;
}

test.each([
  ['100%', '100%'],
  ['a%2Fb%zz', 'a/b%zz'],
  ['p@ss:é', 'p@ss:é'],
])('the password written %s is sent as %s', async (written, sent) => {
  const url = await serve((request, response) =>
    response.end(JSON.stringify({ schema: request.headers.authorization })),
  );
  const { schema } = await registryClient({ url: url.replace('//', `//user:${written}@`) }).byId(1);
  expect(schema).toBe(`Basic ${Buffer.from(`user:${sent}`).toString('base64')}`);
});

test.each(['12/ab', 'ab/cd', 'a#b', 'a?b'])('the password %s is refused with its cause', (password) => {
  expect(() => registryAddress(`http://user:${password}@127.0.0.1:8081`)).toThrow(/password.*holds/);
});

test('a schema is found by id, by GUID and by version, and a missing one is undefined', async () => {
  const { url, register } = await startRegistry();
  const { guid } = register('a/b c', '"int"');
  const client = registryClient({ url });
  const found = [await client.byId(1), await client.byId(guid), await client.byVersion('a/b c', -1)];
  expect(found).toMatchObject(Array(3).fill({ schema: '"int"', schemaType: 'AVRO', references: [] }));
  const missing = [client.byId(2), client.byVersion('a/b c', 2), client.versions('none')];
  expect(await Promise.all(missing)).toEqual([undefined, undefined, undefined]);
});

test('lists are read to their end, whether the server caps a page or knows no paging', async () => {
  const { url, register } = await startRegistry({ maxPage: 2 });
  for (const name of 'abcde') [name, 'a'].forEach((subject) => register(subject, record(name, {})));
  expect(await registryClient({ url }).subjects()).toEqual([...'abcde']);
  expect(await registryClient({ url }).versions('a')).toEqual([1, 2, 3, 4, 5]);
  const unpaged = await serve((_, response) => response.end('["a","b"]'));
  expect(await registryClient({ url: unpaged }).subjects()).toEqual(['a', 'b']);
});

test('references come once each, after those that they need', async () => {
  const { url, register } = await startRegistry();
  const using = (...names) => ({ references: names.map((name) => ({ name, subject: name, version: 1 })) });
  register('D', record('D', {}));
  for (const name of 'BC') register(name, record(name, { d: 'D' }), using('D'));
  const root = register('A', record('A', { b: 'B', c: 'C' }), using('B', 'C'));
  const client = registryClient({ url });
  expect((await referencesOf(client, root)).map(({ name }) => name)).toEqual(['D', 'B', 'C']);
  await expect(referencesOf(client, using('Z'))).rejects.toThrow(/version 1 of Z/);
});

test('subjects are named from the context of the address, and a reference stays in that of its schema', async () => {
  const references = ['part', ':.eu:part', ':.us:part'].map((subject) => ({
    name: 'p',
    subject,
    version: 1,
  }));
  const url = await serve((request, response) => {
    const isList = request.url.includes('/subjects?');
    const schema = { subject: ':.eu:t-value', schema: '"int"', references };
    response.end(JSON.stringify(isList ? [schema.subject] : schema));
  });
  const seenFrom = async (path) => {
    const client = registryClient({ url: url + path });
    const { subject, references } = await client.byId(1);
    const own = subjectsOf({ topics: { matching: '.*' }, types: [] }, await client.subjects());
    return [own, subject, ...references.map((each) => each.subject)];
  };
  for (const path of ['/contexts/.eu', '/contexts/eu/', '/contexts/%3A.eu%3A'])
    expect(await seenFrom(path)).toEqual([['t-value'], 't-value', 'part', 'part', ':.us:part']);
  expect(await seenFrom('')).toEqual([[], ':.eu:t-value', ':.eu:part', ':.eu:part', ':.us:part']);
});

test("an id that the default context lacks is found under a topic's subject, unless two contexts have it", async () => {
  const schemas = { 'a-value': '"int"', 'b-key': '"long"' };
  const url = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    const schema = schemas[searchParams.get('subject')];
    if (pathname === '/contexts') response.end('[".", ".eu", ".us"]');
    else
      response.writeHead(schema ? 200 : 404).end(JSON.stringify(schema ? { schema } : { error_code: 40403 }));
  });
  const schemaFor = async (...topics) => (await registryClient({ url, topics }).byId(1))?.schema;
  expect([await schemaFor('a'), await schemaFor('b'), await schemaFor('c')]).toEqual([
    '"int"',
    '"long"',
    undefined,
  ]);
  await expect(schemaFor('a', 'b')).rejects.toThrow('several contexts have that id');
});

test('an outage is waited out, as long as Retry-After asks, unless attempts are limited', async () => {
  const { url, register, fail } = await startRegistry();
  register('a', '"int"');
  fail(
    '/schemas/ids/1',
    'drop',
    { status: 429, headers: { 'retry-after': '1' } },
    { status: 502, body: '<p>' },
  );
  const start = performance.now();
  expect(await registryClient({ url }).byId(1)).toMatchObject({ schema: '"int"' });
  expect(performance.now() - start).toBeGreaterThan(1000);
  fail('/schemas/ids/1', 503, 503);
  await expect(registryClient({ url, maxAttempts: 2 }).byId(1)).rejects.toThrow(/answers 503/);
});

test('a registry that takes a request and stays silent is an outage', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const url = await serve(() => vi.advanceTimersByTime(30_000));
  await expect(registryClient({ url, maxAttempts: 1 }).byId(1)).rejects.toThrow(
    'has not answered within 30 s',
  );
});

test('the next address takes over from one that fails', async () => {
  const { url, register } = await startRegistry();
  register('a', '"int"');
  const down = await serve((_, response) => response.writeHead(503).end());
  expect(await registryClient({ url: `${down}, ${url}`, maxAttempts: 1 }).subjects()).toEqual(['a']);
});

test('a server that is no registry is an error, not a missing schema', async () => {
  const url = await serve((_, response) => response.writeHead(404).end('Not found'));
  await expect(registryClient({ url }).byId(1)).rejects.toThrow(/answered 404/);
  await expect(registryClient({ url }).byId('0-0')).rejects.toThrow(/answered 404/);
});

test('a registry that knows no GUIDs lacks the schema', async () => {
  const { url, fail } = await startRegistry();
  fail('/schemas/guids/0-0', 404);
  expect(await registryClient({ url }).byId('0-0')).toBeUndefined();
});

test('a bearer token is given or fetched, and a refusal shows no secret', async () => {
  const { url } = await startRegistry({ authorization: 'Bearer open' });
  const grants = [];
  const tokenUrl = await serve(async (request, response) => {
    grants.push([request.headers.authorization, await text(request)]);
    response.end('{"access_token":"open","expires_in":3600}');
  });
  expect(
    await registryClient({ url, access: { headers: { authorization: 'Bearer open' } } }).subjects(),
  ).toEqual([]);
  const client = registryClient({
    url,
    access: { oauth: { tokenUrl, clientId: 'a', clientSecret: 'b', scope: 'c' } },
  });
  expect([await client.subjects(), await client.subjects()]).toEqual([[], []]);
  expect(grants).toEqual([['Basic YTpi', 'grant_type=client_credentials&scope=c']]);
  const error = await registryClient({ url: url.replace('//', '//me:hush@') })
    .byId(1)
    .catch((each) => each);
  expect(error.message).toBe(`the registry at ${url} answered 401 to GET /schemas/ids/1`);
});

test('a private CA is trusted only when given, and is not waited for', async () => {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=elsewhere';
  const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const { url } = await startRegistry({ tls: { key: pem, cert: pem } });
  await expect(registryClient({ url }).subjects()).rejects.toThrow(/no TLS connection.*self-signed/);
  await expect(registryClient({ url, access: { tls: { ca: pem } } }).subjects()).rejects.toThrow(
    /no TLS.*not match/,
  );
  expect(await registryClient({ url, access: { tls: { ca: pem, verify: 'issuer' } } }).subjects()).toEqual(
    [],
  );
});

test('a schema is registered if its subject takes it, and a mistyped subject passes nothing', async () => {
  const client = registryClient(await startRegistry());
  const [one, two] = [['A'], ['A', 'B']].map((symbols) => ({
    schema: JSON.stringify({ type: 'enum', name: 'E', symbols }),
  }));
  expect(await client.register('s', one)).toBe(1);
  expect(await client.lookUp('s', one)).toMatchObject({ id: 1, version: 1 });
  expect(await client.level('s')).toBe('BACKWARD');
  expect(await client.compatibility('s', two)).toEqual({ isCompatible: true, messages: [] });
  await client.setLevel('s', 'FULL');
  expect(await client.compatibility('s', two)).toMatchObject({ isCompatible: false });
  await expect(client.register('s', two)).rejects.toMatchObject({ status: 409 });
  expect(await client.compatibility('z', two)).toBeUndefined();
});
