import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import avro from 'avsc';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { record } from '../../compiler/check/project.ts';
import { cli, scratch } from '../../support/cli.ts';
import { drafted, draftedFrom, lines } from './draft.ts';

const schemas = (...records) => Object.fromEntries(records.map((each) => [`${each.name}.avsc`, each]));
const optional = (type) => ['null', type];
const millis = { type: 'long', logicalType: 'timestamp-millis' };

const PAYMENTS = schemas(
  ...['Authorized', 'Refunded', 'ChargedBack'].flatMap((step) =>
    Object.entries({ Card: { brand: 'string', last4: 'string' }, BankTransfer: { iban: 'string' } }).map(
      ([method, own]) =>
        record(`Payment${method}${step}Event`, {
          payment_id: 'string',
          occurred_at: millis,
          ...own,
          ...(step !== 'Authorized' && { reason: 'string' }),
        }),
    ),
  ),
);

describe('from schemas', () => {
  test('finds a grid of names of any length, and writes in the style of the fields', async () => {
    await expect((await draftedFrom(PAYMENTS, { table: 'payments' })).text).toMatchFileSnapshot(
      'drafts/payments.map',
    );
  });

  test('the nested layout has a block for each type, with all its fields', async () => {
    const { blocks, rowOf } = await draftedFrom(
      schemas(
        record('Purchase', { id: 'string', item: 'string' }),
        record('PageView', { url: 'string', id: 'string' }),
      ),
      { layout: 'nested' },
    );
    expect(blocks.map(({ name }) => name)).toEqual(['PageView', 'Purchase']);
    expect(rowOf({ Purchase: { id: '1', item: 'tea' } })).toEqual({
      eventType: 'PURCHASE',
      PageView: null,
      Purchase: { id: '1', item: 'tea' },
    });
  });

  test('reports drift and a misfit, and still gives each field one column', async () => {
    const { drift, misfits, rowOf } = await draftedFrom(
      schemas(
        record('Booked', { driverId: 'string', seats: 'int', fare: 'double', code: 'string' }),
        record('Paid', { driverId: 'string', seats: 'int', fare: 'double', code: 'string' }),
        record('Rated', { driver_id: 'string', seats: optional('long'), fare: 'long', code: 'int' }),
        record('Heartbeat', { host: 'string', load: 'double' }),
      ),
    );
    expect(
      drift.map(
        ({ field, kind, variants }) =>
          `${field} ${kind}: ${variants.at(-1).value} in ${variants.at(-1).types}`,
      ),
    ).toEqual([
      'driverId spelling: driver_id in Rated',
      'seats type: BIGINT in Rated',
      'seats nullability: optional in Rated',
      'fare type: BIGINT in Rated',
      'code type: INT in Rated',
    ]);
    expect(misfits).toEqual([{ type: 'Heartbeat', fields: 2, shared: 0 }]);
    expect(rowOf({ Rated: { driver_id: 'd', seats: 2, fare: 9, code: 7 } })).toMatchObject({
      driverId: 'd',
      seats: 2n,
      fare: 9,
      code: '7',
    });
  });

  test('finds an envelope, and keeps the message where a branch hides one of its fields', async () => {
    const envelope = (id) =>
      schemas(
        record('Envelope', { id: 'string', body: [record('A', { [id]: 'int' }), record('B', { b: 'int' })] }),
      );
    const plain = await draftedFrom(envelope('a'));
    expect(plain.text).toContain('TYPE BY UNION body');
    expect(plain.rowOf({ id: 'e', body: { A: { a: 1 } } })).toEqual({
      id: 'e',
      eventType: 'A',
      a: 1,
      b: null,
    });
    expect((await draftedFrom(envelope('id'))).text).toContain('message = $message');
  });

  test('joins a field that a later version has respelled', async () => {
    const { rowOf } = await draftedFrom({
      'v1.avsc': record('Signup', { user_id: 'string' }),
      'v2.avsc': record('Signup', { userId: 'string' }),
    });
    expect([rowOf({ user_id: 'old' }), rowOf({ userId: 'new' })]).toEqual([
      { userId: 'old' },
      { userId: 'new' },
    ]);
  });

  test('makes a time of a number only where its unit is stated', async () => {
    const docs = { sentAt: 'Milliseconds since the epoch', seenAt: 'When it reached us', responseTimeMs: '' };
    const fields = Object.entries(docs).map(([name, doc]) => ({ name, doc, type: 'long' }));
    const { rowOf, unitless } = await draftedFrom(schemas({ ...record('Ping'), fields }));
    expect(rowOf({ sentAt: 2, seenAt: 2, responseTimeMs: 2 })).toEqual({
      sentAt: 2000n,
      seenAt: 2n,
      responseTimeMs: 2n,
    });
    expect(unitless).toContain('seenAt');
  });

  test('reads schemas inside the project where they are, and only those that were given', async () => {
    const files = ['A', 'B', 'C'].map((name) => [
      `contracts [1]/${name}.avsc`,
      JSON.stringify(record(name, { id: 'int' })),
    ]);
    const projectDir = scratch(Object.fromEntries(files));
    const draft = await drafted(
      files.slice(0, 2).map(([path]) => join(projectDir, path)),
      { projectDir },
    );
    expect([draft.types, draft.schemaFiles]).toEqual([['A', 'B'], []]);
  });

  test("takes an Avro container's schema, and its values' unit", async () => {
    const encoder = new avro.streams.BlockEncoder(record('Tick', { ts: 'long' }));
    encoder.end({ ts: 1_700_000_000_000 });
    const draft = await draftedFrom({ 'part-0.avro': Buffer.concat(await encoder.toArray()) });
    expect(draft.schemaFiles).toEqual(['mappings/schemas/events/Tick.avsc']);
    expect(draft.text).toContain('ts = epoch_ms(ts)');
  });
});

describe('from files in name=value folders', () => {
  const tick = async (id) => {
    const encoder = new avro.streams.BlockEncoder(record('Tick', { id: 'long' }));
    encoder.end({ id });
    return Buffer.concat(await encoder.toArray());
  };
  const contents = { json: (id) => lines([{ id }]), avro: tick };

  test.for(['json', 'avro'])('drafts the columns that ingest gives to %s', async (format) => {
    const draft = await draftedFrom({
      [`city=Leeds/year=2025/month=01/id=9/tick.${format}`]: await contents[format](1),
      [`City=New%20York/year=2026/month=10/tick.${format}`]: await contents[format](2),
    });
    const columns = draft.plan.tables[0].columns.map(({ name, type }) => [name.toLowerCase(), type.kind]);
    expect(columns).toEqual([
      ['id', 'bigint'],
      ['city', 'string'],
      ['year', 'bigint'],
      ['month', 'string'],
    ]);
    // A message on a topic has no folders, and must not be rejected for that.
    expect(draft.rowOf({ id: 3 })).toMatchObject({ year: null });
  });
});

describe('from samples', () => {
  const at = '2026-03-01T10:00:00Z';

  test('finds the type field, opens the payload and widens what one type alone would not show', async () => {
    const event = (type, data) => ({ id: 'e1', type: `com.shop.${type}`, time: at, data });
    const events = [
      event('order.placed.v1', { order_id: 'o1', total: 20, lines: [{ sku: 'tea', count: 2 }] }),
      event('order.placed.v2', { order_id: 'o2', total: 5, lines: [], coupon: null }),
      event('order.shipped.v1', { order_id: 'o1', carrier: 'DHL', due: '2026-03-04' }),
      event('order.refunded.v1', { order_id: 'o1', total: 7.5, refunded_at: 1_772_359_200 }),
    ];
    const draft = await draftedFrom({ 'shop.jsonl': lines(events) }, { table: 'orders' });
    await expect(draft.text).toMatchFileSnapshot('drafts/orders.map');
    expect(draft.samples).toEqual({ read: 4, tried: 4, rejected: 0 });
  });

  test('finds two fields that name the type together', async () => {
    const events = ['opened', 'closed'].flatMap((eventType) =>
      ['email', 'phone'].map((channelType) => ({
        eventType,
        channelType,
        id: 'x',
        [`${channelType}Ref`]: 'r',
        [`${eventType}By`]: 'b',
      })),
    );
    const { discriminators, rowOf } = await draftedFrom({ 'a.jsonl': lines(events) });
    expect(discriminators).toEqual([
      { name: 'eventType', symbols: ['CLOSED', 'OPENED'] },
      { name: 'channelType', symbols: ['EMAIL', 'PHONE'] },
    ]);
    expect(rowOf(events[1])).toMatchObject({
      eventType: 'OPENED',
      channelType: 'PHONE',
      phone: { phoneRef: 'r' },
      openedBy: 'b',
    });
  });

  test('finds a type field by what it explains, whatever its name, and takes no id for one', async () => {
    const events = Array.from({ length: 12 }, (_, i) => ({
      id: `e${i}`,
      was: i % 2 ? 'Kauf' : 'Besuch',
      [i % 2 ? 'preis' : 'seite']: i,
    }));
    expect((await draftedFrom({ 'a.jsonl': lines(events) })).types).toEqual(['Besuch', 'Kauf']);
    expect((await draftedFrom({ 'visits.jsonl': lines(events.slice(0, 3)) })).types).toEqual(['Visits']);
  });

  test('takes types from wrapping keys, from --type-by, and from files and folders', async () => {
    expect((await draftedFrom({ 'a.json': [{ Buy: { a: 1 } }, { View: { b: 2 } }] })).types).toEqual([
      'Buy',
      'View',
    ]);
    const coded = { 'a.jsonl': lines([{ m: { code: 1 } }, { m: { code: 2 } }]) };
    expect((await draftedFrom(coded, { typeBy: "'E' || m.code" })).types).toEqual(['E1', 'E2']);
    const { types, text } = await draftedFrom({
      'page_views-2026-01.csv': 'user,zip,ms,ok\n1,01234,2.5,true\n2,99999,,false\n',
      'clicks/day=2026-01-01/part-0001.jsonl': lines([{ user: 1, button: 'b' }]),
    });
    expect(types).toEqual(['Clicks', 'PageViews']);
    expect(text).toMatch(/zip STRING, ms DOUBLE, ok BOOLEAN/);
  });

  test('sees a rare field among many events, and says what it passed over', async () => {
    const events = Array.from({ length: 500 }, (_, i) => ({ n: i, ...(i === 450 && { rare: true }) }));
    const files = { 'a.jsonl': `${lines(events)}{broken\n` };
    const whole = await draftedFrom(files);
    expect([whole.sharedColumns, whole.notes]).toEqual([
      ['n', 'rare'],
      [expect.stringMatching(/1 unreadable event/)],
    ]);
    expect((await draftedFrom(files, { maxEvents: 10 })).notes).toEqual([
      expect.stringMatching(/first 10 events/),
    ]);
  });

  test('whatever the names and values, the draft compiles and its rows hold every value', async () => {
    const name = fc.constantFrom(
      'id',
      'ID',
      'user_id',
      'userId',
      '_x',
      'from',
      'a b',
      "it's",
      'é',
      '',
      'data',
      'eventType',
      'A',
      'a',
      '__proto__',
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom('text', 'number', null, true),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(name, tie('value'), { maxKeys: 3 }),
      ),
    }));
    const type = fc.constantFrom('A', 'a.b', 'a.c', 'd.b', 'd.c', '1', 'end', 'x y', "o'k", '注文');
    const events = fc.array(fc.tuple(type, fc.dictionary(name, value, { maxKeys: 5 })), {
      minLength: 1,
      maxLength: 6,
    });
    const holds = async (shapes, layout) => {
      let next = 7000;
      const marked = (_, each) => (each === 'text' ? `v${next++}` : each === 'number' ? next++ : each);
      const texts = shapes.map(([type, body]) => JSON.stringify({ ...body, type }, marked));
      const { rowOf } = await draftedFrom({ 'a.jsonl': texts.join('\n') }, { layout, typeBy: 'type' });
      for (const text of texts) {
        const row = JSON.stringify(rowOf(JSON.parse(text)), (_, each) =>
          typeof each === 'bigint' ? String(each) : each,
        );
        for (const mark of text.match(/7\d{3}/g) ?? []) expect(row).toContain(mark);
      }
    };
    const seed = Number(process.env.EVENTFOLD_TEST_SEED ?? 1);
    const numRuns = 30 * Number(process.env.EVENTFOLD_TEST_RUNS ?? 1);
    await fc.assert(fc.asyncProperty(events, fc.constantFrom('consolidated', 'nested'), holds), {
      seed,
      numRuns,
    });
  }, 240_000);
});

test.each([
  [{ 'notes.txt': 'hello' }, {}, /holds no JSON/],
  [{ 'a.jsonl': '[1]\n' }, {}, /no schema and no event in .*not a JSON object/],
  [{ 'a.jsonl': '{"a":1}\n' }, { typeBy: 'kind' }, /kind gives no type/],
  [{ 'a.jsonl': '{"a":1}\n' }, { typeBy: 'a ||' }, /--type-by a \|\| cannot be used/],
  [{ 'a.jsonl': '{"a":1}\n' }, { table: '../up' }, /--table \.\.\/up: this cannot be a table's name/],
  [{ 'a.avsc': '"string"' }, {}, /describe no event/],
  [{ 'a.json': '{"type": "object", "properties": {"a": {"type": "string"},}}' }, {}, /remove the comma/],
])('refuses %j with %j', async (files, options, message) => {
  await expect(draftedFrom(files, options)).rejects.toThrow(message);
});

test('the command replaces a file only when it is told to', async () => {
  const dir = scratch({
    'a.jsonl': lines([
      { type: 'a', x: 1 },
      { type: 'b', y: 2 },
    ]),
  });
  const map = join(dir, 'mappings/events.map');
  expect(await cli(dir, 'infer', 'a.jsonl')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Wrote mappings/events.map'),
  });
  const draft = readFileSync(map, 'utf8');
  writeFileSync(map, '-- mine\n');
  const [again, dry] = await Promise.all([
    cli(dir, 'infer', 'a.jsonl'),
    cli(dir, 'infer', 'a.jsonl', '--dry-run'),
  ]);
  expect(again).toMatchObject({ status: 2, stderr: expect.stringMatching(/already exists.*\n.*--force/) });
  expect([dry.stdout, readFileSync(map, 'utf8')]).toEqual([draft, '-- mine\n']);
  await cli(dir, 'infer', 'a.jsonl', '--force');
  expect(readFileSync(map, 'utf8')).toBe(draft);
}, 120_000);

test('an id that is a number in one type and text in another is text, and amounts in quotes are pointed out', async () => {
  const events = [
    { type: 'Booked', patient: '7', fee: '12.50' },
    { type: 'Booked', patient: 'p8', fee: '3.00' },
    { type: 'Arrived', patient: 7 },
  ];
  const { text, notes, rowOf } = await draftedFrom({ 'a.jsonl': lines(events) });
  expect(text).toMatch(/\n {2}patient +STRING NOT NULL/);
  expect(events.map((event) => rowOf(event).patient)).toEqual(['7', 'p8', '7']);
  expect(notes).toEqual([
    expect.stringContaining('Text in some events and not in others: patient.'),
    expect.stringContaining('Amounts written as text: fee.'),
  ]);
});

test('a fraction with more digits than a DOUBLE holds makes its field a DECIMAL', async () => {
  const { text } = await draftedFrom({
    'a.jsonl': `{"type": "Paid", "wei": 1.000000000000000001, "lat": 0.10000000000000001, "fee": 2.500000000000000000}
      {"type": "Paid", "wei": 25, "lat": 1e-7, "fee": 3}`,
  });
  expect(text).toMatch(/\n {2}wei +DECIMAL\(38, ?18\)/);
  expect(text).toMatch(/\n {2}lat +DOUBLE/);
  expect(text).toMatch(/\n {2}fee +DOUBLE/);
});

describe('envelopes that are none', () => {
  test("a batch's item that names its type is the event", async () => {
    const item = (type) => ({ messageId: 'm', type, body: '{"x": 1}' });
    const { text } = await draftedFrom({ 'a.jsonl': lines([{ Records: [item('Paid'), item('Refunded')] }]) });
    expect(text).toMatch(/PAYLOAD Records\s[^]*messageId/);
  });

  test('members beside a payload that no rule can read are named', async () => {
    const item = { messageId: 'm', body: '{"x": 1}' };
    const draft = await draftedFrom({ 'a.jsonl': lines([{ Records: [item, item] }]) });
    expect(JSON.stringify(draft.notes)).toContain('messageId beside Records.body can reach no column');
  });

  test('a table whose rows are updated is no outbox', async () => {
    const change = (op) => ({
      op,
      source: { db: 'shop' },
      before: null,
      after: { type: 'email', content: '{"x": 1}' },
    });
    expect((await draftedFrom({ 'a.jsonl': lines(['c', 'u'].map(change)) })).text).not.toContain('PAYLOAD');
  });
});

describe('a CSV file is drafted as ingest reads it', () => {
  const declared = async (csv: string) =>
    (await draftedFrom({ 'orders.csv': csv })).plan.sources[0].types
      .filter(({ name }) => name !== '*')
      .map(({ name, fields }) => [
        name,
        ...fields.map(({ name, type, nullable }) => `${name} ${type.kind}${nullable ? '?' : ''}`),
      ]);

  test('a last row of totals is no event type, and makes no field optional', async () => {
    expect(await declared('type,id,n\nPlaced,a,1\nPlaced,b,2\nPaid,c,3\nTotal,,6\n')).toEqual([
      ['Paid', 'type string', 'id string', 'n bigint'],
      ['Placed', 'type string', 'id string', 'n bigint'],
    ]);
  });

  test('a word for NULL does not turn a column into text', async () => {
    const csv =
      'n,day,ok,region,none\n1,2026-01-31,true,EU,NA\nNA,\\N,NULL,NA,NA\n3,2026-02-01,false,US,NA\n';
    expect(await declared(csv)).toEqual([
      ['Orders', 'n bigint?', 'day date?', 'ok boolean?', 'region string?', 'none string?'],
    ]);
  });

  test("beside JSON, a folder's NA stays text", async () => {
    const { text } = await draftedFrom({
      'zone=1/orders.jsonl': lines([{ a: 1 }]),
      'zone=NA/orders.jsonl': lines([{ a: 2 }]),
    });
    expect(text).toMatch(/zone +STRING/);
  });
});
