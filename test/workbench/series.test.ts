import { expect, test } from 'vitest';
import { withGaps } from '../../src/workbench/result/gaps.ts';
import { seriesOf } from '../../src/workbench/result/series.ts';

const columns = [
  { name: 'x', type: 'INTEGER' },
  { name: 'y', type: 'INTEGER' },
  { name: 'by', type: 'VARCHAR' },
];
const seriesAt = (points, axes = {}) =>
  seriesOf(
    { columns, rows: points.map(([x, y, by]) => ({ x: String(x), y: String(y), by })) },
    { x: 'x', y: 'y', by: '', ...axes },
  );

test.for([
  [
    [1, 2, 3, 9, 10],
    [1, 1, 1, null, 1, 1],
  ],
  [
    [0, 31, 59, 90],
    [1, 1, 1, 1],
  ],
  [
    [0, 3, 5, 900],
    [1, 1, 1, null, 1],
  ],
])('a line over %j breaks only where rows are missing', ([points, values]) => {
  expect(withGaps(seriesAt(points.map((x) => [x, 1]))).lines[0].values).toEqual(values);
});

test('of many series that may be added, the small ones become one, and each can be chosen', () => {
  const rows = Array.from({ length: 200 }, (_, i) => [0, i < 7 ? 100 : 1, `T${i}`]);
  expect(seriesAt(rows, { by: 'by', addsUp: true }).lines.at(-1)).toEqual({
    name: '193 others',
    values: [193],
  });
  expect(seriesAt(rows, { by: 'by', only: 't199' }).lines).toEqual([{ name: 'T199', values: [1] }]);
});

test.for([
  ['hours', ['01-01T00', '01-01T01', '01-01T07', '01-01T14'], [1, 1, null, 1, null, 1]],
  ['months', ['01-01T00', '02-01T00', '03-01T00', '07-01T00'], [1, 1, 1, null, 1]],
  ['quarters', ['01-01T00', '04-01T00', '07-01T00', '10-01T00'], [1, 1, 1, 1]],
  ['weeks', ['01-05T00', '01-19T00', '02-09T00'], [1, null, 1, null, 1]],
] as const)('a line over a few %s breaks where one is missing', ([, hours, values]) => {
  const rows = hours.map((hour) => ({ x: `2026-${hour}:00:00Z`, y: '1' }));
  const timed = [{ name: 'x', type: 'TIMESTAMP' }, columns[1]];
  const series = withGaps(seriesOf({ columns: timed, rows }, { x: 'x', y: 'y', by: '' }));
  expect(series.lines[0].values).toEqual(values);
  expect(series.points).toEqual(series.points.toSorted((a, b) => a - b));
});

test('a chart says how many rows it has no place for', () => {
  const series = seriesAt([
    [1, 1],
    ['NULL', 5],
    [2, 'NULL'],
  ]);
  expect(series.notes).toEqual(['Not drawn: 2 rows with no x or no y.']);
});
