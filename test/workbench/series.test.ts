import { expect, test } from 'vitest';
import { seriesOf, withGaps } from '../../src/workbench/result/series.ts';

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
