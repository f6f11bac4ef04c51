import { groupBy } from '../../../dist/src/base/collections.js';
import { DAY_MS } from '../../../dist/src/model/retention.js';
import { byOrigin, isAmong, messageIdOf, offsetOf, readRows, spanOf, streamOf, writeRows } from './files.js';

export * from '../../../dist/src/tables/stored-data.js';

function timeOf(row, columns) {
  const time = columns.map((name) => row[name]).find((value) => value !== null);
  return typeof time === 'bigint' ? Number(time) / 1000 : time * DAY_MS;
}

function spansOf(rows) {
  return [...groupBy(rows.toSorted(byOrigin), messageIdOf).values()].map((own) => ({
    ...spanOf(own[0]),
    rows: own.length,
    reason: own[0].reason ?? null,
  }));
}

export class StoredData {
  async merge(table, paths) {
    return writeRows(table, await readRows(table, paths));
  }

  async without(table, paths, messages) {
    const left = (await readRows(table, paths)).filter((row) => !isAmong(messages)(row));
    return left.length > 0 ? writeRows(table, left) : undefined;
  }

  async origins(table, paths, among) {
    const rows = await readRows(table, paths);
    return spansOf(among ? rows.filter(isAmong(among)) : rows);
  }

  async originsBefore(table, path, columns, beforeMs) {
    return spansOf((await readRows(table, [path])).filter((row) => timeOf(row, columns) < beforeMs));
  }

  async timeRange(table, path, columns) {
    const times = (await readRows(table, [path])).map((row) => timeOf(row, columns));
    return { lower: Math.min(...times), upper: Math.max(...times) };
  }

  /** The other filters only narrow down what their caller looks at. */
  async *messages(table, paths, filter) {
    const rows = await readRows(table, paths);
    for (const row of filter.kind === 'origins' ? rows.filter(isAmong(filter.origins)) : rows) {
      const { _source: name, key, value, headers } = row;
      yield { ...streamOf(row), offset: offsetOf(row), name, key, value, headers };
    }
  }

  async close() {}
}
