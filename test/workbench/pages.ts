import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeEach, expect, onTestFinished } from 'vitest';
import { BROWSER_REMEDY, findBrowser, launchBrowser } from '../support/browser.ts';

/** Keeps a browser for a test file, and gives the function that opens a page of this server. */
export function useBrowser(served: { url: string }) {
  let browser: Browser | undefined;
  afterAll(() => browser?.close());
  beforeEach(async ({ skip }) => {
    if (!findBrowser() && process.env.CI === 'true') throw new Error(BROWSER_REMEDY);
    if (!findBrowser()) skip(BROWSER_REMEDY);
    browser ??= await launchBrowser();
  });

  /** The test fails if the page throws, opens a dialog, breaks its policy or asks another server for anything. */
  return async function open(address: string, options = {}) {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(60_000);
    const url = new URL(address, served.url);
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    page.on('console', (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
    page.on(
      'request',
      (request) => [url.origin, 'null'].includes(new URL(request.url()).origin) || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url.href);
    return page;
  };
}

export const sqlLink = (q: string, more = {}) => `/#/sql?${new URLSearchParams({ q, ...more })}`;
export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

export async function cells(page: Page) {
  await page.locator('.result[aria-busy=false] td').first().waitFor();
  return page.locator('.result td').allTextContents();
}

export async function replaceText(page: Page, editor: string, text: string) {
  await page.getByRole('textbox', { name: editor, exact: true }).focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

/** Types at a person's pace, so that whatever reacts to a key has the time to. */
export const type = (page: Page, text: string) => page.keyboard.type(text, { delay: 150 });

export const textOf = async (page: Page, editor: string) =>
  (await page.getByRole('textbox', { name: editor, exact: true }).locator('.cm-line').allTextContents()).join(
    '\n',
  );
