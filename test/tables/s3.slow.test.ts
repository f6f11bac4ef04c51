// Warehouses on S3 and in a REST catalog, against SeaweedFS.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openCatalog } from '../../src/iceberg/catalog/open.ts';
import { currentSnapshot } from '../../src/iceberg/spec/metadata.ts';
import { offsetsIn } from '../../src/tables/snapshot-summary.ts';
import { hasChangedEnough } from '../../src/tables/maintenance/when-due.ts';
import { planExpiry } from '../../src/tables/maintenance/expire.ts';
import { S3Storage } from '../../src/iceberg/storage/s3.ts';
import { Unavailable } from '../../src/iceberg/storage/storage.ts';
import { sum } from '../../src/base/collections.ts';
import { audit } from '../../src/runtime/audit/audit.ts';
import { WarehouseReader } from '../../src/tables/read.ts';
import { maintain } from '../../src/runtime/maintain/maintain.ts';
import { replay } from '../../src/runtime/replay/replay.ts';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { query } from '../../src/index.ts';
import { change, MODES } from './deletes/other-tool.ts';
import { event, HOUR_MS, loaderOf, pass, planOf } from './maintenance/loading.ts';
import { ADA, order, shop, shopMap } from '../runtime/erase/shop.ts';
import { tracesOf } from '../runtime/erase/traces.ts';
import { clusteredOrderId } from '../../src/tables/sort-order.ts';
import { numbers, WAIT } from '../runtime/loading.ts';
import { outputOf, scratch } from '../support/cli.ts';
import { proxyTo } from '../support/http-proxy.ts';
import { pythonCode } from '../support/python.ts';
import { ACCESS, needSeaweed, startSeaweed } from '../support/seaweed.ts';
import {
  batchOf,
  compareWithStored,
  consume,
  countsOf,
  eachOnce,
  filesIn,
  openTableStore,
  streamOf,
} from './batches.ts';
import { column, EVERY_TYPE, RIDES, tableOf } from './tables.ts';

let seaweed: Awaited<ReturnType<typeof startSeaweed>>;

beforeEach(async (context) => {
  needSeaweed(context);
  if (!seaweed) (seaweed = await startSeaweed()).makeTableBucket('warehouse');
  for (const [name, value] of Object.entries(seaweed.env)) vi.stubEnv(name, value);
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => seaweed?.stop());

const onS3 = () => `s3://lake/${randomUUID()}/a b+c`;
const inCatalog = (more = {}) => ({
  catalog: seaweed.catalog,
  warehouse: 's3://warehouse',
  namespace: `n${randomUUID().slice(0, 8)}`,
  ...more,
});

/** The offsets that a query would find on another machine. */
async function stored(warehouse) {
  vi.stubEnv('EVENTFOLD_CACHE_DIR', scratch());
  const catalog = openCatalog(warehouse);
  async function offsetsOf(name: string) {
    const paths = (await new WarehouseReader(catalog).read(name))!.files.map((file) => file.path);
    await catalog.storage.fetch(paths);
    return paths.flatMap((path) => JSON.parse(readFileSync(path, 'utf8'))).sort((a, b) => a - b);
  }
  return { rows: await offsetsOf('events'), rejects: await offsetsOf('events_rejects') };
}

/** SeaweedFS's catalog loses commits that overlap, so they go to it one at a time. */
function serialised(around = (_, forward) => forward()) {
  let last = Promise.resolve();
  return proxyTo(seaweed.catalog, (asked, forward) => (last = last.then(() => around(asked, forward))));
}

describe.for([
  ['S3', async () => onS3()],
  ['a REST catalog', async (around?) => inCatalog({ catalog: await serialised(around) })],
] as const)('in %s', ([, newWarehouse]) => {
  test('writers that race store each message once', async () => {
    const warehouse = await newWarehouse();
    const stores = await Promise.all([1, 2, 3].map(() => openTableStore(warehouse, RIDES)));
    await Promise.all(stores.map((store, index) => consume(store, 18, 2 + index)));
    expect(await stored(warehouse)).toEqual(eachOnce(18));
    expect(await openCatalog(warehouse).list()).toEqual(['events', 'events_rejects']);
  });

  test('the commands load, rebuild, maintain, query and audit it, and PyIceberg reads it', async (context) => {
    const warehouse = await newWarehouse();
    const { catalog, namespace } = warehouse;
    const flags = catalog
      ? ['--catalog', catalog, '--namespace', namespace, '--warehouse', warehouse.warehouse]
      : ['--warehouse', warehouse];
    const mapOf = (type, rules) =>
      `SOURCE s TOPIC 'in' TYPE BY t ARCHIVE; EVENT A (n INT); TABLE things (n ${type}) PUBLISH TO 'out'; ${rules};`;
    const dir = scratch({
      'mappings/a.map': mapOf('STRING', "FROM A WHERE n = 2 IGNORE; FROM A EMIT n = 'wrong'"),
      'a.jsonl': '{"t":"A","n":1}\n{"t":"B"}\n',
      'b.jsonl': '{"t":"A","n":2}\n',
    });
    // Each has an empty cache, as on another machine.
    const succeed = (...args: string[]) =>
      outputOf(dir, [...args, ...flags], { EVENTFOLD_CACHE_DIR: scratch() });
    await succeed('ingest', 'a.jsonl', 'b.jsonl');
    writeFileSync(join(dir, 'mappings/a.map'), mapOf('INT', 'FROM A EMIT n'));
    await succeed('rebuild');
    await succeed('maintain');
    const sql = 'SELECT sum(n) AS total, (SELECT count(*) FROM things_rejects) AS rejects FROM things';
    expect(JSON.parse(await succeed('query', sql, '--format', 'json'))).toEqual([{ total: 3, rejects: 1 }]);
    expect(await succeed('audit')).toMatch(/3 messages committed.*; 2 wait/s);

    const code = `
      import json, os, sys
      from pyiceberg.catalog.rest import RestCatalog
      from pyiceberg.table import StaticTable
      at = json.loads(sys.argv[1])
      s3 = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1"}
      if isinstance(at, str):
          table = StaticTable.from_metadata(at + "/things", s3)
      else:
          table = RestCatalog("c", uri=at["catalog"], warehouse=at["warehouse"], **s3).load_table((at["namespace"], "things"))
      print(sorted(table.scan().to_arrow()["n"].to_pylist()))`;
    expect(await pythonCode(context, code, { args: [JSON.stringify(warehouse)] })).toBe('[1, 2]\n');
  });

  test("an erasure and a clean-up leave no trace in the store, or in any machine's cache", async () => {
    const warehouse = await newWarehouse();
    const caches = [scratch(), scratch()];
    const on = (cache: string) => (vi.stubEnv('EVENTFOLD_CACHE_DIR', cache), shop(undefined, warehouse));
    await on(caches[0]).load('a.jsonl', [order(1, ADA), order(2, 'Bob'), order('three', ADA)]);
    const { catalog, erase, maintain, kept, expectSound } = on(caches[1]);
    await erase({ where: `customer = '${ADA}'`, containing: ADA });
    for (const cache of caches) expect(await tracesOf(ADA, cache)).not.toEqual([]);
    expect(await kept()).toContainEqual(expect.objectContaining({ keptBy: 'clean-up' }));
    await maintain(0);
    await expectSound();

    const copy = scratch();
    for (const name of await catalog.list()) {
      const { storage, root } = await catalog.load(name);
      for (const { path } of await storage.walk(root))
        writeFileSync(join(copy, `${name}-${basename(path)}`), await storage.read(path));
    }
    expect(await tracesOf(ADA, copy)).toEqual([]);
    // SeaweedFS's catalog deletes no old metadata file.
    const keepers = new Set((await kept()).map(({ keptBy }) => keptBy));
    expect([...keepers]).toEqual(warehouse.catalog ? ['catalog'] : []);
    expect(readdirSync(copy).includes('orders-v1.metadata.json')).toBe(keepers.has('catalog'));
    await new WarehouseReader(on(caches[0]).catalog).list();
    expect(await tracesOf(ADA, ...caches)).toEqual([]);
  });

  test.for(['cut', 'silent'])(
    'a run from Kafka waits out connections that are %s, and stores each message once',
    async (how, context) => {
      const { send, start } = await numbers(context);
      let isDown = false;
      const flaky = (_, forward) =>
        !isDown ? forward() : how === 'silent' ? new Promise(() => {}) : undefined;
      vi.stubEnv('AWS_ENDPOINT_URL', await proxyTo(seaweed.endpoint, flaky));
      const warehouse = await newWarehouse();
      if (warehouse.catalog) warehouse.catalog = await proxyTo(warehouse.catalog, flaky);
      const reader = new WarehouseReader(openCatalog(warehouse));
      const untilStored = (end: number) =>
        vi.waitUntil(async () => (await reader.read('t'))?.partitions[0]?.nextOffset === end, WAIT);

      await send(3);
      const { log, stop } = start({ warehouse });
      await untilStored(3);
      isDown = true;
      await send(4);
      await vi.waitUntil(() => log.some((line) => /cannot reach|slow to answer/.test(line)), WAIT);
      isDown = false;
      await untilStored(7);
      await stop();
      expect(await audit({ warehouse, tables: [] })).toMatchObject([{ ok: true }]);
      expect(sum((await reader.read('t'))!.files, (file) => file.rowCount)).toBe(7);
    },
  );

  test("another tool's deletes are honoured, folded in and accepted", async () => {
    const warehouse = await newWarehouse();
    const catalog = openCatalog(warehouse);
    const { load } = await loaderOf(warehouse, planOf(), { catalog });
    await load(event(0), event(1));
    await load(event(2), event(3));
    await change(catalog, 'events', MODES[0], 'n = 0');
    await change(catalog, 'events', MODES[1], 'n = 3');
    await load(event(4));
    async function expectRows() {
      vi.stubEnv('EVENTFOLD_CACHE_DIR', scratch());
      const { rows } = await query({
        projectDir: scratch(),
        warehouse,
        sql: 'SELECT n FROM events ORDER BY n',
      });
      expect(rows).toEqual([{ n: 1 }, { n: 2 }, { n: 4 }]);
    }
    await expectRows();
    vi.stubEnv('EVENTFOLD_CACHE_DIR', scratch());
    expect(await audit({ warehouse, tables: [] })).toMatchObject([{ ok: false, removed: { rows: 2 } }]);
    await maintain({ warehouse, retainMs: 0 });
    await expectRows();
    expect(await audit({ warehouse, tables: [], acceptRemoved: true })).toMatchObject([{ ok: true }]);
  });

  test('a table keeps its definition and evolves', async () => {
    const warehouse = await newWarehouse();
    await openTableStore(warehouse, EVERY_TYPE);
    const { version } = (await openCatalog(warehouse).load('events'))!;
    await openTableStore(warehouse, EVERY_TYPE);
    expect((await openCatalog(warehouse).load('events'))!.version).toBe(version);

    const partitionBy = [{ column: 'instant', transform: 'day' }] as const;
    const newer = tableOf([column('tip', 'double'), ...EVERY_TYPE.columns], {
      partitionBy,
      clusterBy: ['instant'],
    });
    await openTableStore(warehouse, newer);
    expect(clusteredOrderId((await openCatalog(warehouse).load('events'))!)).toBe(1);
    expect(await compareWithStored(warehouse, newer)).toEqual({ superseded: false, differences: [] });
  });
});

describe('S3', () => {
  test('a commit whose reply is lost counts once', async () => {
    let lost = 0;
    const endpoint = await proxyTo(seaweed.endpoint, async ({ method, url }, forward) => {
      const answer = await forward();
      return method === 'PUT' && /\/v[34]\.metadata/.test(url) && ++lost ? undefined : answer;
    });
    vi.stubEnv('AWS_ENDPOINT_URL', endpoint);
    const warehouse = onS3();
    await consume(await openTableStore(warehouse, RIDES), 12);
    expect(lost).toBe(4);
    expect(await stored(warehouse)).toEqual(eachOnce(12));
  });

  test('a batch waits out an outage', async () => {
    let down = false;
    const endpoint = await proxyTo(seaweed.endpoint, (_, forward) => (down ? { status: 503 } : forward()));
    vi.stubEnv('AWS_ENDPOINT_URL', endpoint);
    const warehouse = onS3();
    const store = await openTableStore(warehouse, RIDES);
    const batch = batchOf(store, 0, 6);
    down = true;
    await expect(store.commit(batch)).rejects.toBeInstanceOf(Unavailable);
    down = false;
    expect(await store.commit(batch)).toBe('committed');
    expect(await stored(warehouse)).toEqual(eachOnce(6));
  });

  test('a store that ignores the condition of a put is refused', async () => {
    const endpoint = await proxyTo(seaweed.endpoint, ({ headers }, forward) =>
      headers['if-none-match'] ? { status: 200 } : forward(),
    );
    vi.stubEnv('AWS_ENDPOINT_URL', endpoint);
    await expect(openTableStore(onS3(), RIDES)).rejects.toThrow('ignores If-None-Match');
  });

  test.for([
    ['s3://no-such-bucket/a', {}, 'make the bucket'],
    ['s3://lake/a', { AWS_SECRET_ACCESS_KEY: 'wrong' }, 'AWS_ACCESS_KEY_ID'],
    ['s3://lake/a', { AWS_ENDPOINT_URL: '127.0.0.1:9000' }, 'http://'],
    ['s3://lake/a', { EVENTFOLD_CACHE_MB: '2GB' }, 'megabytes'],
    ['s3://lake/../a', {}, 's3://bucket/prefix'],
    ['gs://lake/a', {}, 's3://bucket/prefix'],
  ] as const)('%s with %j says what to do', async ([warehouse, env, help]) => {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const opening = async () => openTableStore(warehouse, RIDES);
    await expect(opening()).rejects.toMatchObject({ help: expect.stringContaining(help) });
  });

  test('the cache keeps to its size, spares what is in use, and fetches again what it evicted', async () => {
    const cache = scratch();
    vi.stubEnv('EVENTFOLD_CACHE_DIR', cache);
    vi.stubEnv('EVENTFOLD_CACHE_MB', '1');
    const storage = new S3Storage();
    const folder = storage.pathOf(onS3())!;
    await storage.makeFolder(folder);
    const paths = ['a', 'b', 'c', 'd'].map((name) => join(folder, name));
    for (const path of paths) {
      writeFileSync(path, Buffer.alloc(400_000, path.at(-1)));
      await storage.publish([path]);
    }
    expect(filesIn(folder)).toEqual(['c', 'd']);

    await storage.fetch(paths.slice(0, 2));
    expect(filesIn(folder)).toEqual(['a', 'b']);
    expect(readFileSync(paths[0]).equals(Buffer.alloc(400_000, 'a'))).toBe(true);
    utimesSync(paths[1], 1, 1);
    await storage.fetch([paths[2]]);
    expect(filesIn(folder)).toEqual(['a', 'c']);
    await expect(storage.fetch(paths)).rejects.toThrow('1 MB that the cache holds');

    await storage.remove(paths[0]);
    expect(statSync(paths[0], { throwIfNoEntry: false })).toBeUndefined();
    expect((await storage.walk(folder)).map((file) => file.path)).toEqual(paths.slice(1));
  });
});

describe('what S3 is asked', () => {
  /** Counts the requests and the bytes of all that is opened from now on. `take` starts the count again. */
  async function counting() {
    let count = { urls: [] as string[], read: 0, written: 0 };
    const proxy = await proxyTo(seaweed.endpoint, async ({ url, body }, forward) => {
      const answer = await forward();
      count.urls.push(url);
      count.read += answer.body!.length;
      count.written += body.length;
      return answer;
    });
    vi.stubEnv('AWS_ENDPOINT_URL', proxy);
    return () => ([count] = [{ urls: [], read: 0, written: 0 }, count])[1];
  }

  test('a commit of 500 partitions moves a few kilobytes, and reads no metadata file', async () => {
    const take = await counting();
    const store = await openTableStore(onS3(), RIDES);
    const commit = streamOf(store, 500);
    for (let count = 0; count < 10; count++) await commit();
    take();
    await commit();
    const { urls, read, written } = take();
    expect(urls.filter((url) => /v\d+\.metadata\.json.*GetObject/.test(url))).toEqual([]);
    expect(urls.length).toBeLessThanOrEqual(11);
    expect(read).toBeLessThan(40_000);
    expect(written).toBeLessThan(35_000);
  });

  test('an idle table costs one request in half a minute, and a query none for other tables', async () => {
    const take = await counting();
    const warehouse = onS3();
    const store = await openTableStore(warehouse, RIDES);
    const other = await openTableStore(warehouse, RIDES);
    await openTableStore(warehouse, { ...RIDES, name: 'unread' });
    await consume(store, 1);
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    /** What a run asks every five seconds. */
    const watch = async () => {
      vi.setSystemTime(Date.now() + 5000);
      return [(await store.recentPartitions())[0]!.nextOffset, await hasChangedEnough(store.pair)];
    };
    expect(await watch()).toEqual([1, true]);
    take();
    for (let count = 1; count <= 10; count++) expect(await watch()).toEqual([1, false]);
    expect(take().urls).toHaveLength(1);
    await consume(other, 9, 1);
    expect(await watch()).toEqual([9, true]);

    take();
    const args = ['query', '--warehouse', warehouse, '--format', 'csv', 'SELECT count(*) AS n FROM Events'];
    expect(await outputOf(scratch(), args)).toBe('n\n6\n');
    const { urls } = take();
    expect(urls.filter((url) => /unread|rejects/.test(url))).toEqual([]);
    expect(urls.filter((url) => !/\.(avro|parquet)/.test(url)).length).toBeLessThanOrEqual(8);
  });
});

describe('a REST catalog', () => {
  const isCommit = ({ method, url }) => method === 'POST' && url.endsWith('/tables/events');

  test.for([504, 409])('a commit that was applied and answered with %i counts once', async (status) => {
    let commits = 0;
    const catalog = await serialised(async (asked, forward) => {
      const answer = await forward();
      return isCommit(asked) && ++commits % 2 ? { status } : answer;
    });
    const warehouse = inCatalog({ catalog });
    await consume(await openTableStore(warehouse, RIDES), 9);
    expect(commits).toBe(4);
    expect(await stored(warehouse)).toEqual(eachOnce(9));
  });

  test('a 409 deletes nothing where the catalog lists only its current snapshot', async () => {
    const direct = inCatalog();
    let meanwhile: (() => Promise<void>) | undefined;
    const catalog = await serialised(async (asked, forward) => {
      delete asked.headers['accept-encoding'];
      const answer = await forward();
      if (isCommit(asked) && meanwhile) {
        await meanwhile();
        meanwhile = undefined;
        return { status: 409 };
      }
      if (asked.method !== 'GET' || answer.status !== 200 || !asked.url.endsWith('/events')) return answer;
      const loaded = JSON.parse(String(answer.body));
      const { snapshots, 'current-snapshot-id': current } = loaded.metadata;
      loaded.metadata.snapshots = snapshots?.filter((each) => each['snapshot-id'] === current);
      return { status: 200, body: JSON.stringify(loaded) };
    });
    const store = await openTableStore({ ...direct, catalog }, RIDES);
    meanwhile = async () => consume(await openTableStore(direct, RIDES), 6);
    await consume(store, 9);
    expect(meanwhile).toBeUndefined();
    expect(await stored(direct)).toEqual(eachOnce(9));
  });

  /** SeaweedFS gives no tokens, so the proxy does. Each is good for five requests. */
  async function guarded() {
    const tokens = new Map([['fixed', Infinity]]);
    const catalog = await serialised((asked, forward) => {
      const refusal = (message: string) => ({ status: 401, body: JSON.stringify({ error: { message } }) });
      if (asked.url === '/v1/oauth/tokens') {
        const form = new URLSearchParams(String(asked.body));
        const expected = 'grant_type=client_credentials&client_id=me&client_secret=a%3Ab%26c&scope=catalog';
        if (String(form) !== expected) return refusal(`not ${form.get('client_secret')}`);
        const token = randomUUID();
        tokens.set(token, 5);
        return { status: 200, body: JSON.stringify({ access_token: token, expires_in: 3600 }) };
      }
      const token = asked.headers.authorization?.replace('Bearer ', '');
      if (!tokens.get(token)) return refusal(`not ${token}`);
      tokens.set(token, tokens.get(token)! - 1);
      delete asked.headers.authorization;
      return forward();
    });
    return { catalog, tokens };
  }

  test('a lone writer loads nothing to commit, and still finds a rollback and where it led', async () => {
    const direct = inCatalog();
    const requests = [];
    const catalog = await serialised((asked, forward) => (requests.push(asked.method), forward()));
    const store = await openTableStore({ ...direct, catalog }, RIDES);
    const commit = (from: number) => store.commit({ ...batchOf(store, 0, 1), advances: [advanceOf(from)] });
    const advanceOf = (from: number) => ({
      ...batchOf(store, 0, 0).advances[0],
      from,
      to: from + 1,
      counts: countsOf(1),
    });
    for (const from of [0, 1]) await commit(from);
    requests.length = 0;
    for (const from of [2, 3]) await commit(from);
    expect(requests).toEqual(['POST', 'POST']);

    // A batch that seems fenced is not, if another writer has filled the gap.
    await consume(await openTableStore(direct, RIDES), 5, 1);
    expect(await commit(5)).toBe('committed');
    await store.pair.commit(() => ({ properties: { note: 1 } }));
    const other = openCatalog(direct);
    const earlier = currentSnapshot((await other.load('events'))!.metadata)!;
    for (const from of [6, 7]) await commit(from);
    const rollback = { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch' };
    await other.commit('events', [], [{ ...rollback, 'snapshot-id': earlier['snapshot-id'] }]);
    await expect(commit(8)).rejects.toThrow('rolled back');
    expect(earlier.summary).not.toHaveProperty(['eventfold.offsets']);
    expect(await offsetsIn((await other.load('events'))!, earlier)).toEqual({ id: [6] });
  });

  test('keeps over half an hour of snapshots, for other engines to walk', async () => {
    const warehouse = inCatalog();
    await consume(await openTableStore(warehouse, RIDES), 2, 1);
    const table = await openCatalog(warehouse).load('events');
    pass(HOUR_MS / 2);
    expect(planExpiry(table).snapshots).toEqual([]);
    pass(HOUR_MS / 2);
    expect(planExpiry(table).snapshots).not.toEqual([]);
  });

  test('takes a token, or client credentials whose tokens it renews', async () => {
    const { catalog, tokens } = await guarded();
    const warehouse = inCatalog({ catalog });
    await consume(await openTableStore({ ...warehouse, credential: 'me:a:b&c' }, RIDES), 6);
    expect(tokens.size).toBeGreaterThan(2);
    expect(await stored({ ...warehouse, token: 'fixed\n' })).toEqual(eachOnce(6));
  });

  test.for([{}, { token: 'hunter2' }, { token: 'hunter2\nx' }, { credential: 'me:hunter2' }])(
    'refuses %j and repeats no secret',
    async (secrets) => {
      const { catalog } = await guarded();
      const error = await openTableStore(inCatalog({ catalog, ...secrets }), RIDES).catch((error) => error);
      expect(error.message + error.help).toMatch(/--catalog-(token|credential)/);
      expect(error.message + error.help).not.toContain('hunter2');
    },
  );

  test('reaches the files with the credentials that it is given', async () => {
    const config = {
      's3.endpoint': seaweed.endpoint,
      's3.access-key-id': ACCESS.accessKeyId,
      's3.secret-access-key': ACCESS.secretAccessKey,
    };
    const catalog = await serialised(async (asked, forward) => {
      delete asked.headers['accept-encoding'];
      const answer = await forward();
      if (asked.method !== 'GET' || answer.status !== 200 || !asked.url.includes('/tables/')) return answer;
      const credentials = { 'storage-credentials': [{ prefix: 's3://warehouse', config }] };
      return {
        status: 200,
        body: String(answer.body).replace('{', `${JSON.stringify(credentials).slice(0, -1)},`),
      };
    });
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'wrong');
    const warehouse = inCatalog({ catalog });
    await consume(await openTableStore(warehouse, RIDES), 6);
    expect(await stored(warehouse)).toEqual(eachOnce(6));
  });
});

test("a replay's dry run compares its local rows with the keys on S3", async () => {
  const warehouse = onS3();
  const it = shop(
    shopMap().replace('FROM Order', "FROM Order WHERE customer = 'Bo' REJECT 'not yet'; $&"),
    warehouse,
  );
  await it.load('a.jsonl', [order(1, 'Al'), order(1, 'Bo'), order(2, 'Bo')]);
  it.remap(shopMap());
  vi.stubEnv('EVENTFOLD_CACHE_DIR', scratch());
  const tallies = await replay({ plan: loadPlan(it.dir), warehouse, dryRun: true });
  expect(tallies.get('orders').counts).toMatchObject({ rows: 1, duplicates: 1 });
});
