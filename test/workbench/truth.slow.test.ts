// What is on the screen is of one state, or says that it is not.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../src/server/server.ts';
import { rideServer } from '../server/rides.ts';
import { cli, scratch } from '../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../support/kafka.ts';
import { framed, startRegistry } from '../support/registry.ts';
import { cells, replaceText, sees, sqlLink, textOf, type, useBrowser } from './pages.ts';

const open = useBrowser(rideServer());
const T = 'driver_ride_activity';

async function serve(projectDir: string, options = {}) {
  const server = await startServer({
    projectDir,
    warehouse: join(projectDir, '.eventfold/warehouse'),
    host: '127.0.0.1',
    port: 0,
    ...options,
  });
  onTestFinished(() => server.close());
  return server.url;
}

async function succeed(dir: string, ...args: string[]) {
  const { status, stderr } = await cli(dir, ...args);
  expect(status, stderr).toBe(0);
}

test("Enter after an alias, a CTE's name or a finished word is a new line", async () => {
  const page = await open('/');
  await sees(page, 'LIMIT 100');
  await replaceText(page, 'SQL', `WITH rides AS (FROM ${T}) SELECT`);
  const typed = ' rideId\n, 1 AS n\n, 2 r\nFROM rides\nLIMIT';
  await type(page, typed);
  expect(await textOf(page, 'SQL')).toBe(`WITH rides AS (FROM ${T}) SELECT${typed}`);
});

test('a chart guesses the grouping, adds nothing up unasked, and says when it is partial', async () => {
  const chart = (sql: string) => open(sqlLink(sql, { _view: 'chart' }));
  await (
    await chart(`SELECT hour(eventTime) AS h, rideType, count(*) AS n FROM ${T} GROUP BY ALL`)
  )
    .getByRole('img', { name: 'SCHEDULED, SHARED, STANDARD by h' })
    .waitFor();
  const page = await chart("SELECT 'k' || i % 2 AS kind, i FROM range(10001) t(i)");
  await sees(page, 'Several rows have the same kind');
  await page.getByLabel('Add up').check();
  await page.getByRole('img', { name: 'A chart of i by kind' }).waitFor();
  await sees(page, 'This chart is partial');
});

test("a link's parameters are read as the API reads them, and a result from before an edit says so", async () => {
  await sees(await open('/#/queries/cancellations_by_city?hour=1'), 'did you mean hours?');
  const page = await open('/#/queries/cancellations_by_city?Hours=999999');
  await cells(page);
  await page.getByLabel('hours').fill('0');
  await sees(page, 'from before your edits');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'CSV' }).click(),
  ]);
  expect(
    readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\n'),
  ).toHaveLength(1);
});

test('a message that is pasted over an example has its own type', async () => {
  const page = await open('/#/playground');
  await sees(page, '1 row');
  await replaceText(page, 'Event', '{"type": "stolen", "driverId": "7"}');
  await page.locator('.tag.bad', { hasText: 'unknown_type' }).waitFor();
});

test("a table's page finds the time that holds the rows, and follows a replay as a whole", async () => {
  const line = (kind, day) => `${JSON.stringify({ kind, day })}\n`;
  const dir = scratch({
    'mappings/t.map': `SOURCE s TYPE BY kind; EVENT A (day DATE NOT NULL, trialEndsAt TIMESTAMPTZ);
      TABLE t (trialEndsAt TIMESTAMPTZ, day DATE NOT NULL); FROM * EMIT ...;`,
    'a.jsonl':
      line('A', '2026-03-01') + line('A', '2026-03-02') + line('A', '2962-03-02') + line('B', '2026-03-03'),
  });
  await succeed(dir, 'ingest', 'a.jsonl');
  const page = await open(`${await serve(dir)}/#/tables/t`);
  await sees(page, 'Not drawn: 1 row dated in the future.');
  await page.getByText('2026-03-02', { exact: true }).waitFor();
  await sees(page, 'unknown_type');
  const totals = () => page.locator('.totals td').allTextContents();
  expect(await totals()).toEqual(['A', '3']);

  appendFileSync(join(dir, 'mappings/t.map'), 'EVENT B (day DATE NOT NULL, trialEndsAt TIMESTAMPTZ);');
  await succeed(dir, 'replay');
  await sees(page, 'No open rejects');
  expect(await totals()).toEqual(['A', '3', 'B', '1']);
  await succeed(dir, 'erase', 't', '--where', "_type = 'B'", '--yes');
  await page.getByRole('term').filter({ hasText: 'Erased' }).waitFor();
});

test("a column that has stopped is on the table's page, and a reader sees no reject, mapping or playground", async () => {
  const lines = (count, fields) => `${JSON.stringify({ kind: 'A', ...fields })}\n`.repeat(count);
  const dir = scratch({
    'mappings/t.map': 'SOURCE s TYPE BY kind; EVENT A (tip INT); TABLE t (tip INT); FROM A EMIT ...;',
    'queries/tips.sql': 'SELECT sum(tip) AS total FROM t',
    'a.jsonl': lines(50, { tip: 2 }) + lines(1, { kind: 'hidden-kind' }),
    'b.jsonl': lines(20, { tipAmount: 2 }),
  });
  for (const file of ['a.jsonl', 'b.jsonl']) await succeed(dir, 'ingest', file);
  const url = await serve(dir, { token: 'full', readerToken: 'read' });
  async function openWith(token) {
    const page = await open(`${url}/#/tables/t`);
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await page.locator('.totals td').first().waitFor();
    return page;
  }
  const owner = await openWith('full');
  for (const text of ['tip has stopped being filled', 'coalesce(tipAmount, tip)', 'hidden-kind'])
    await sees(owner, text);

  const reader = await openWith('read');
  expect(await reader.locator('body').textContent()).not.toMatch(
    /hidden-kind|Playground|t_rejects|forbidden|does not give/,
  );
  await reader.getByRole('link', { name: 'tips' }).first().click();
  expect(await cells(reader)).toEqual(['100']);
  await reader.goto(`${url}/#/playground`);
  await sees(reader, "the reader's token does not give the mappings");
});

test('a reject that is too old for its table stays one in the playground', async () => {
  const dir = scratch({
    'mappings/t.map': `SOURCE s; EVENT A (day DATE NOT NULL); TABLE t (day DATE NOT NULL) PARTITION BY day(day) RETAIN 9 DAYS; FROM A EMIT ...;`,
    'a.jsonl': '{"day": "2001-01-01"}\n{"day": "2962-01-01"}\n',
  });
  await succeed(dir, 'ingest', 'a.jsonl');
  const page = await open(`${await serve(dir)}/#/playground`);
  await page.getByLabel('Start from').selectOption({ label: 'Reject: too_old at a.jsonl, record 1' });
  await sees(page, 'the table retains only 9 days');
});

test('a reject whose key is stored is a duplicate in the playground', async () => {
  const map = (rule: string) => `SOURCE s; EVENT A (day DATE NOT NULL, note STRING);
    TABLE t (day DATE NOT NULL) PARTITION BY day(day) UNIQUE (day); ${rule} FROM A EMIT day;`;
  const dir = scratch({
    'mappings/t.map': map("FROM A WHERE note = 'late' REJECT 'not yet';"),
    'a.jsonl': '{"day": "2026-01-01"}\n{"day": "2026-01-01", "note": "late"}\n',
  });
  await succeed(dir, 'ingest', 'a.jsonl');
  const page = await open(`${await serve(dir)}/#/playground`);
  await page
    .getByLabel('Start from')
    .selectOption({ label: 'Reject: rejected_by_rule at a.jsonl, record 2' });
  await replaceText(page, 'Mappings', map(''));
  await sees(page, 'The table already has this UNIQUE key');
  expect(await page.locator('.record').count()).toBe(0);
});

test("a long framed reject from Kafka, and a CSV file's, give what replay gives", async (context) => {
  const brokers = kafkaBrokers(context);
  const [topic, registry] = await Promise.all([createTopic(brokers), startRegistry()]);
  const { id } = registry.register('E', {
    type: 'record',
    name: 'E',
    fields: [{ name: 'note', type: 'string' }],
  });
  // 0x90 0x4e is the length 5,000 in Avro.
  await produce(brokers, topic, [
    {
      value: framed(id, Buffer.concat([Buffer.of(0x90, 0x4e), Buffer.alloc(5000, 'x')])),
      headers: { h: Buffer.of(0xff, 0) },
    },
  ]);
  const map = (
    rule: string,
    type = 'BIGINT',
  ) => `SOURCE s TOPIC '${topic}'; EVENT E (note STRING); TABLE t (n ${type}, sentAt TIMESTAMPTZ NOT NULL) SOURCE s;
    FROM E WHERE note = 'fine' IGNORE; FROM E ${rule};`;
  const dir = scratch({
    'mappings/a.map': 'SOURCE other; EVENT F (id INT); TABLE u (id INT) SOURCE other; FROM F EMIT id;',
    'a.csv': 'note\nshort\nfine\n',
  });
  writeFileSync(join(dir, 'mappings/t.map'), map("REJECT 'not yet'"));
  await succeed(dir, 'run', '--brokers', brokers, '--registry', registry.url, '--until-caught-up');
  await succeed(dir, 'ingest', 'a.csv', '--source', 's');

  const page = await open(`${await serve(dir, { registry: registry.url })}/#/playground`);
  const startFrom = (place: string) =>
    page.getByLabel('Start from').selectOption({ label: `Reject: rejected_by_rule at ${place}` });
  await startFrom(`${topic}, partition 0, offset 0`);
  await sees(page, 'not yet');
  expect(await page.getByLabel('File').inputValue()).toBe('mappings/t.map');
  await replaceText(page, 'Mappings', map('EMIT n = length(note), sentAt = required($timestamp)'));
  await page.getByRole('cell', { name: '5000', exact: true }).waitFor();
  await startFrom('a.csv, record 1');
  await page.locator('.tag.bad').waitFor();
  await replaceText(
    page,
    'Mappings',
    map("EMIT n = length(note), sentAt = TIMESTAMPTZ '2026-01-01 00:00:00'"),
  );
  await page.getByRole('cell', { name: '5', exact: true }).waitFor();
  await replaceText(
    page,
    'Mappings',
    map("EMIT n = note, sentAt = TIMESTAMPTZ '2026-01-01 00:00:00'", 'STRING'),
  );
  await page
    .getByRole('alert')
    .filter({ hasText: /BIGINT.*STRING/s })
    .waitFor();
});

test('advice names the quotes, the block and the line', async () => {
  const page = await open(sqlLink(`FROM ${T} WHERE eventType = COMPLETED`));
  await sees(page, "write 'COMPLETED'");
  for (const [sql, advice] of [
    [`SELECT passengerCount FROM ${T}`, 'write sharedRideAttributes.passengerCount'],
    [
      `WITH c AS (SELECT * EXCLUDE (cityId) FROM ${T}) FROM c WHERE eventType = 'A'`,
      "eventType is never 'A'",
    ],
    [`SELECT eventType AS eventType FROM ${T} WHERE eventType = 'B'`, "eventType is never 'B'"],
    [`PIVOT ${T} ON eventType IN ('C') USING count(*)`, "eventType is never 'C'"],
    [
      `SELECT${'\n'.repeat(200)}sharedRideAttributes.pasengerCount FROM ${T}${'\n'.repeat(200)}`,
      'Line 201: Could not find key',
    ],
  ]) {
    await replaceText(page, 'SQL', sql);
    await page.keyboard.press('ControlOrMeta+Enter');
    await sees(page, advice);
  }
  expect(await page.locator('.cm-lintRange-error').textContent()).toBe('pasengerCount');
});
