import { expect, test } from 'vitest';
import { instantText, secondText } from '../../src/workbench/text.ts';

test.for([
  ['2026-03-02T10:00:20.000000Z', '2026-03-02 10:00:20'],
  ['2026-03-02T10:00:20.120000Z', '2026-03-02 10:00:20.120'],
  ['2026-03-02T10:00:20.999999Z', '2026-03-02 10:00:20.999999'],
  ['2026-03-02T10:00:20Z', '2026-03-02 10:00:20'],
])('%s is shown as %s in a cell, and to the second elsewhere', ([instant, text]) => {
  expect(instantText(instant)).toBe(text);
  expect(secondText(instant)).toBe('2026-03-02 10:00:20 UTC');
});
