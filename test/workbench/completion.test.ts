import { CompletionContext, type CompletionResult } from '@codemirror/autocomplete';
import { EditorState } from '@codemirror/state';
import { expect, test } from 'vitest';
import { completeNames } from '../../src/workbench/editor/completion.ts';

const columns = ['fare', 'driver'].map((name) => ({ name, type: 'INT', nullable: true, comment: null }));
const complete = completeNames(() => [{ name: 'rides', rejectsOf: null, columns }], []);

function offeredAfter(doc: string) {
  const found = complete(new CompletionContext(EditorState.create({ doc }), doc.length, false));
  return (found as CompletionResult | null)?.options.map(({ label }) => label) ?? [];
}

test.for([
  'SELECT fare f',
  'SELECT driver, r.fare\n  f',
  'SELECT [1] f',
  'SELECT CASE WHEN true THEN 1 END f',
  'SELECT fare fa FROM rides ORDER BY fa',
  'FROM rides d WHERE d',
  "WITH a AS (SELECT ')', max(fare) FROM rides), d",
  'WITH a AS MATERIALIZED (FROM rides),\n-- the second\nd',
])('no column is offered for the name that ends %j', (sql) => {
  expect(offeredAfter(sql)).toEqual([]);
});

test.for([
  'SELECT f',
  'SELECT DISTINCT f',
  'SELECT max(driver), f',
  'SELECT 1 + f',
  'SELECT\n-- the price\nf',
  'FROM rides d WHERE NOT f',
  'FROM rides d WHERE d.f',
  'WITH a AS (FROM rides) SELECT (1), f',
])('a column is offered after %j', (sql) => {
  expect(offeredAfter(sql)).toEqual(['fare']);
});
