// Nothing that was typed is lost, and whatever runs can be stopped.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rideServer } from '../server/rides.ts';
import { cells, replaceText, sees, sqlLink, textOf, type, useBrowser } from './pages.ts';

const served = rideServer({ limits: { timeoutMs: Infinity } });
const open = useBrowser(served);
const ENDLESS = 'SELECT sum(hash(i)) FROM range(1000000000000000) t(i)';
const running = async () =>
  /\{state="running"\} (\d+)/.exec(await (await fetch(`${served.url}/metrics`)).text())[1];

test('SQL that has not run outlives a reload and Back, and the axes outlive a look at the grid', async () => {
  const page = await open(sqlLink("SELECT 'k' AS k, 1 AS a, 2 AS b", { _view: 'chart', _y: 'b' }));
  await page.getByRole('button', { name: 'Table' }).click();
  await page.getByRole('button', { name: 'Chart' }).click();
  await page.getByRole('img', { name: 'A chart of b by k' }).waitFor();
  await replaceText(page, 'SQL', 'SELECT');
  await type(page, ' 77');
  await page.reload();
  await expect.poll(() => textOf(page, 'SQL')).toBe('SELECT 77');
  await page.getByRole('link', { name: 'driver_ride_activity' }).click();
  await sees(page, 'As of the load');
  await page.goBack();
  await expect.poll(() => textOf(page, 'SQL')).toBe('SELECT 77');
});

test('SQL that was typed on the empty page outlives an edit under another link', async () => {
  const page = await open('/#/sql');
  await sees(page, 'LIMIT 100');
  await replaceText(page, 'SQL', 'SELECT 77');
  await page.goto(served.url + sqlLink('SELECT 1'));
  await cells(page);
  await replaceText(page, 'SQL', 'SELECT 2');
  await page.goBack();
  await expect.poll(() => textOf(page, 'SQL')).toBe('SELECT 77');
});

test("an edit that the tab's storage has no room for is kept too", async () => {
  const page = await open('/#/sql');
  await sees(page, 'LIMIT 100');
  await page.evaluate(`for (let size = 2 ** 22, n = 0; size >= 1; n++)
    try { sessionStorage.setItem(n, 'x'.repeat(size)); } catch { size /= 2; }`);
  await replaceText(page, 'SQL', 'SELECT 77');
  await page.getByRole('link', { name: 'driver_ride_activity' }).click();
  await sees(page, 'As of the load');
  await page.goBack();
  await expect.poll(() => textOf(page, 'SQL')).toBe('SELECT 77');
  const letsGo = await page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))");
  expect(letsGo).toBe(false);
});

test("the playground's edits outlive a copied link, a colleague's link, a discard and a change on disk", async () => {
  const page = await open('/#/playground');
  const has = (editor: string, text: string) => expect.poll(() => textOf(page, editor)).toBe(text);
  await replaceText(page, 'Mappings', '-- mine');
  await page.getByRole('button', { name: 'Copy link' }).click();
  await replaceText(page, 'Event', '42');
  await replaceText(page, 'Mappings', '-- more');
  await type(page, ' too');
  await page.reload();
  await has('Mappings', '-- more too');
  await has('Event', '42');

  await page.goto(`${served.url}/#/playground?${new URLSearchParams({ 'mappings/rides.map': '-- theirs' })}`);
  await has('Mappings', '-- theirs');
  await page.getByRole('link', { name: 'Playground' }).click();
  await has('Mappings', '-- more too');
  await page.getByRole('button', { name: 'Discard edits' }).click();
  await page.getByRole('button', { name: 'Bring my edits back' }).click();
  await has('Mappings', '-- more too');
  appendFileSync(join(served.projectDir, 'mappings/rides.map'), '\n');
  await sees(page, 'has changed on disk');
});

test('a refresh that fails leaves the page and its choices, and its banner goes', async () => {
  const page = await open('/#/tables/driver_ride_activity');
  await page.getByLabel('By', { exact: true }).selectOption('rideType');
  const chart = page.getByRole('img', { name: 'A chart of SCHEDULED' });
  await chart.waitFor();
  await page.route('**/v1/**', (route) => route.abort());
  await sees(page, 'It has not been refreshed');
  expect(await chart.count()).toBe(1);
  await page.unrouteAll();
  await page.getByRole('alert').waitFor({ state: 'detached' });
});

test('a download can be stopped, and a cancelled query does not start again by itself', async () => {
  const page = await open(sqlLink('SELECT 1'));
  await cells(page);
  await replaceText(page, 'SQL', ENDLESS);
  for (const [start, stop] of [
    ['CSV', 'Stop the download'],
    ['Run', 'Cancel'],
  ]) {
    await page.getByRole('button', { name: start }).click();
    await expect.poll(running).not.toBe('0');
    expect(await page.getByRole('button', { name: 'CSV' }).isDisabled()).toBe(true);
    await page.getByRole('button', { name: stop }).click();
    await expect.poll(running).toBe('0');
  }
  await sees(page, 'Cancelled');
  await page.getByRole('link', { name: 'Playground' }).click();
  await sees(page, 'The mappings compile');
  await page.goBack();
  await sees(page, 'Run the query to see its rows here.');
});
