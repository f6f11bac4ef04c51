import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../src/server/server.ts';
import { EVENT_COUNT, rideServer, UNKNOWN_EVENT } from '../server/rides.ts';
import { cells, replaceText, sees, sqlLink, useBrowser } from './pages.ts';

// With no time limit, only a cancel can end a query, however slow the machine.
const served = rideServer({ limits: { timeoutMs: Infinity } });
const open = useBrowser(served);

test('a query is written with the keyboard alone, and its address is a link to it', async () => {
  const page = await open('/');
  await sees(page, 'LIMIT 100');
  async function complete(typed: string, offered: string) {
    await page.keyboard.type(typed);
    // While it is brought up to date, the list still shows what it offered for earlier keys, and takes none.
    const list = page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)');
    await list.locator('[aria-selected]', { hasText: offered }).waitFor();
    // The list ignores a key that comes just as it opens.
    await page.waitForTimeout(100);
    await page.keyboard.press('Enter');
  }
  await page.keyboard.press('ControlOrMeta+a');
  await complete('FROM dri', 'driver_ride_activity');
  await complete(' SELECT max(sharedR', 'sharedRideAttributes');
  await complete('.pass', 'passengerCount');
  await complete(") WHERE eventType = 'comp", 'COMPLETED');
  await page.keyboard.press('ControlOrMeta+Enter');
  expect(await cells(page)).toEqual(['4']);
  expect(new URLSearchParams(page.url().split('?')[1]).get('q')).toBe(
    "FROM driver_ride_activity SELECT max(sharedRideAttributes.passengerCount) WHERE eventType = 'COMPLETED'",
  );
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').textContent()).toBe('Table');
  expect(await cells(await open(page.url()))).toEqual(['4']);
});

test('the grid spreads blocks, keeps digits and shows text as text, and a download has the rows', async () => {
  const sql = `FROM (VALUES (9007199254740993, '<img src=x onerror=alert(1)>', {a: 1.50, "b,(": [1]}), (NULL, '', NULL)) t(n, s, block)`;
  const page = await open(sqlLink(sql));
  expect(await cells(page)).toEqual([
    '9007199254740993',
    '<img src=x onerror=alert(1)>',
    '1.50',
    '[1]',
    'NULL',
    '',
    '',
  ]);
  expect(await page.getByRole('columnheader', { name: 'block' }).getAttribute('colspan')).toBe('2');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'CSV' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^n,s,block\r\n9007199254740993,/);
});

test('a mistake is marked where it stands, and an endless query can be cancelled', async () => {
  const page = await open(sqlLink("FROM driver_ride_activity WHERE eventType = 'complete'"));
  await sees(page, "did you mean 'COMPLETED'?");
  expect(await page.locator('.cm-lintRange-error').textContent()).toBe("'complete'");
  await replaceText(page, 'SQL', 'SELECT sum(hash(i)) FROM range(1000000000000000) t(i)');
  await page.getByRole('button', { name: 'Run' }).click();
  const running = async () =>
    /\{state="running"\} (\d+)/.exec(await (await fetch(`${served.url}/metrics`)).text())[1];
  await expect.poll(running).not.toBe('0');
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(running).toBe('0');
});

test('a saved query is a form, whose result can be a chart', async () => {
  const page = await open('/#/queries/cancellations_by_city');
  await page.getByLabel('hours').fill('soon');
  await page.keyboard.press('Enter');
  await sees(page, 'hours must be of type INTEGER');
  await page.getByLabel('hours').fill('999999');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Chart' }).click();
  await page.getByLabel('Y', { exact: true }).selectOption('percentCancelled');
  await page.reload();
  await page.getByRole('img', { name: 'A chart of percentCancelled by cityId' }).waitFor();
});

test("a table's page leads from a reject to a mapping that takes it", async () => {
  const page = await open('/#/tables/driver_ride_activity');
  await sees(page, `of ${EVENT_COUNT + 2} events`);
  await page.getByLabel('By', { exact: true }).selectOption('rideType');
  await page.getByRole('img', { name: 'A chart of SCHEDULED, SHARED, STANDARD' }).waitFor();
  await page.getByRole('button', { name: 'DriverRideCompletedSharedEvent' }).click();
  await sees(page, 'sharedRideAttributes.poolingScore = poolingScore');

  await page.getByText('unknown_type').click();
  expect(JSON.parse(await page.locator('.reject[open] pre').textContent())).toEqual(UNKNOWN_EVENT);
  await page.locator('.reject[open]').getByText('Try in the playground').click();
  await sees(page, 'The mappings compile');
  await sees(page, /has no event type 'DriverRidePausedEvent'/);
  await replaceText(page, 'Event', JSON.stringify(UNKNOWN_EVENT));

  const saved = () => readFileSync(join(served.projectDir, 'mappings/rides.map'), 'utf8');
  const before = saved();
  const map =
    'SOURCE rides; EVENT DriverRidePausedEvent (driverId STRING); TABLE t (who STRING); FROM * EMIT who = upper(driverId);';
  await replaceText(page, 'Mappings', map.replace('(driverId);', '(drivrId);'));
  await sees(page, 'did you mean driverId?');
  expect(await page.locator('.cm-lintRange-error').textContent()).toBe('drivrId');
  await replaceText(page, 'Mappings', map);
  await sees(page, /^<IMG SRC=X/);
  await page.getByRole('button', { name: 'Copy link' }).click();
  await page.waitForURL(/mappings%2F/);
  await sees(await open(page.url()), /^<IMG SRC=X/);

  await page.getByRole('button', { name: 'Discard edits' }).click();
  await page
    .getByLabel('Start from')
    .selectOption({ label: `Reject: schema_mismatch at events.jsonl, record ${EVENT_COUNT + 2}` });
  await sees(page, /fareAmount is the string '12,50'/);
  expect(saved()).toBe(before);
});

test('it asks for the token, and follows the system theme until told otherwise', async () => {
  const { projectDir, warehouse } = served;
  const server = await startServer({ projectDir, warehouse, host: '127.0.0.1', port: 0, token: 'sesame' });
  onTestFinished(() => server.close());
  const page = await open(server.url + sqlLink('SELECT 42'), { colorScheme: 'dark' });
  for (const token of ['sesam', 'sesame']) {
    await page.getByLabel('Token').fill(`Bearer ${token}`);
    await page.keyboard.press('Enter');
    if (token === 'sesam') await sees(page, 'the token is wrong');
  }
  expect(await cells(page)).toEqual(['42']);
  expect(page.url()).not.toContain('sesame');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('OpenAPI').click()]);
  expect(JSON.parse(readFileSync(await download.path(), 'utf8'))).toHaveProperty('openapi');

  const scheme = () => page.evaluate('getComputedStyle(document.body).colorScheme');
  expect(await scheme()).toBe('dark');
  await page.getByRole('button', { name: 'Light theme' }).click();
  await page.reload();
  expect(await scheme()).toBe('light');
});

test("a table's page says that it is loading until the server answers", async () => {
  const page = await open('/');
  let answer: () => void;
  const held = new Promise<void>((resolve) => (answer = resolve));
  await page.route('**/v1/tables/driver_ride_activity', (route) => held.then(() => route.continue()));
  await page.getByRole('link', { name: 'driver_ride_activity' }).first().click();
  await sees(page, 'Loading…');
  answer();
  await page.getByText('Loading…').waitFor({ state: 'detached' });
});

test('a plan keeps its lines, and a chart of many long names shows the largest with their whole legend', async () => {
  const page = await open(sqlLink('EXPLAIN SELECT count(*) FROM range(9)'));
  expect((await page.locator('pre.plan').textContent()).split('\n').length).toBeGreaterThan(3);

  const sql =
    "SELECT x, n, repeat('LONG_NAME_', 3) || n AS kind FROM range(2) a(x), range(1, 10) b(n) ORDER BY n";
  const chart = await open(sqlLink(sql, { _view: 'chart', _x: 'x', _y: 'n', _by: 'kind' }));
  await sees(chart, 'The largest 8 of 9 series.');
  expect(await chart.locator('.u-legend').textContent()).toMatch(/^[^1]*NAME_2.*NAME_9/);
  const overflow = () => chart.locator('.chart').evaluate((each) => each.scrollHeight - each.clientHeight);
  await expect.poll(overflow).toBe(0);
});

test('the playground tries an edit on the stored messages, and drops the counts when the edit changes', async () => {
  const saved = readFileSync(join(served.projectDir, 'mappings/rides.map'), 'utf8');
  const map = `${saved}\nFOR DriverRideCancelled* SET rideId = rideId || '-';`;
  const page = await open(`/#/playground?${new URLSearchParams({ 'mappings/rides.map': map })}`);
  await page.getByRole('button', { name: 'Try on stored messages' }).click();
  await sees(page, 'DriverRideCancelledSharedEvent: rideId changes');
  await page.getByRole('textbox', { name: 'Mappings' }).press('Enter');
  await expect.poll(() => page.getByText('rideId changes').count()).toBe(0);
});

test("the playground's link and form carry a key's encoding and the topic", async () => {
  const map = `SOURCE s TOPIC 'a', 'b' KEY BYTES; EVENT E (id INT); TABLE t (k BYTES, origin STRING);
    FROM E EMIT k = $key, origin = 'topic ' || $topic;`;
  const event = { value: '{"id": 1}', topic: 'b', key: 'abcd', keyEncoding: 'text' };
  const page = await open(`/#/playground?${new URLSearchParams({ ...event, 'mappings/rides.map': map })}`);
  await sees(page, btoa('abcd'));
  await sees(page, 'topic b');
  await page.getByText('Topic, key and headers').click();
  await page.getByLabel('Key is written as').selectOption('base64');
  await page.getByRole('cell', { name: 'abcd', exact: true }).waitFor();
});

test('on a phone the links fold away, and a chart keeps its height and its whole legend', async () => {
  const page = await open('/', { viewport: { width: 360, height: 740 } });
  const link = page.getByRole('link', { name: 'driver_ride_activity' });
  await sees(page, 'LIMIT 100');
  expect(await link.count()).toBe(0);
  await page.getByRole('button', { name: 'Menu' }).click();
  await link.click();
  await page.getByLabel('By', { exact: true }).selectOption('_type');
  await sees(page, '5 others');
  expect(await link.count()).toBe(0);
  const overflow = () => page.locator('.chart').evaluate((each) => each.scrollHeight - each.clientHeight);
  await expect.poll(overflow).toBe(0);
  expect((await page.locator('.u-over').boundingBox()).height).toBeGreaterThan(120);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
});

test("the playground's headers can be scrolled to in a low window", async () => {
  const page = await open('/#/playground', { viewport: { width: 1280, height: 600 } });
  await page.getByText('Topic, key and headers').click();
  const panel = page.getByRole('region', { name: 'Event' });
  const bottomOf = ({ y, height }) => y + height;
  await page.mouse.wheel(0, 1000);
  const headersBottom = async () => bottomOf(await page.getByLabel('Headers').boundingBox());
  await expect.poll(headersBottom).toBeLessThan(bottomOf(await panel.boundingBox()));
});
