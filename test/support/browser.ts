import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
/** Without these it calls its maker at every start. */
const OFFLINE = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const BROWSER_REMEDY = 'needs Chromium: put it on PATH, or name it in EVENTFOLD_TEST_CHROMIUM';

export function findBrowser() {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((dir) => NAMES.map((name) => join(dir, name)));
  return process.env.EVENTFOLD_TEST_CHROMIUM || candidates.find(existsSync);
}

export function launchBrowser() {
  return chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu', ...OFFLINE] });
}
