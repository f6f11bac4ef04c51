// Erases one driver from a large table, and fails unless only the files that hold the driver were rewritten.
// The table is written by DuckDB, since loading it through Kafka would take far longer than the erasure.
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { sum } from '../../dist/src/base/collections.js';
import { counted } from '../../dist/src/base/wording.js';
import { openCatalog } from '../../dist/src/iceberg/catalog/open.js';
import { ingest, loadPlan } from '../../dist/src/index.js';
import { StoredData } from '../../dist/src/tables/stored-data.js';
import { openInCatalog } from '../../dist/src/tables/open.js';
import { readTable } from '../../dist/src/tables/read.js';
import { CLI } from '../../scripts/prepare.js';
import { OFFLINE } from '../duckdb.js';
import { measure } from '../measure.js';
import { filesSql, TABLE, writeEvents } from '../query/data.js';
import { rideMap } from '../ride-map.js';
import { writeProject } from '../shapes/project.js';
import { RIDE_SHAPES } from '../shapes/rides.js';

const DAYS = 50;
const MAX_SEED_ROWS = 20_000;
/** A driver works on one day in this many. */
const SHIFT_DAYS = 10;
const FIRST_DAY = 20_000;

const pathsIn = async (warehouse) => (await readTable(warehouse, TABLE)).files.map(({ path }) => path);

/** Gives the table a file for each day, of copies of some simulated rides with other drivers, ids and times. */
async function fill(dir, warehouse, rows, signal) {
  const plan = await loadPlan(dir);
  const seedRows = Math.min(MAX_SEED_ROWS, Math.ceil(rows / DAYS));
  const copies = Math.ceil(rows / DAYS / seedRows);
  writeEvents(join(dir, 'seed.jsonl'), seedRows);
  await ingest({ plan, warehouse: join(dir, 'seed'), files: [join(dir, 'seed.jsonl')] });
  const seed = await pathsIn(join(dir, 'seed'));

  const store = await openInCatalog(openCatalog(warehouse), plan.tables[0]);
  const data = new StoredData();
  const files = [];
  try {
    for (let day = 0; day < DAYS; day++) {
      signal.throwIfAborted();
      const place = `(copy * ${seedRows} + _offset)`;
      const time = `make_timestamptz(${(FIRST_DAY + day) * 86_400e6} + ${place} * ${Math.floor(86_400e6 / copies / seedRows)})`;
      const queryOf = (scan) => `
        SELECT seed.* REPLACE (${time} AS eventTime, ${time} AS _timestamp, 'bench' AS _sourceId,
          driverId || '-' || copy || '-${day % SHIFT_DAYS}' AS driverId, rideId || '-' || copy || '-${day}' AS rideId,
          ${day * copies * seedRows} + ${place} AS _offset)
        FROM ${scan} AS seed, range(${copies}) AS copies(copy)`;
      files.push({
        ...(await data.copy(store.pair.opened.main, seed, queryOf)),
        partition: [FIRST_DAY + day],
      });
    }
  } finally {
    await data.close();
  }
  const total = sum(files, ({ rowCount }) => rowCount);
  const counts = { rows: total, mapped: total, rejected: {}, ignored: 0, tombstones: 0 };
  const stream = { kind: 'partition', topicId: 'bench', topic: 'ride-events', partition: 0 };
  await store.commit({ advances: [{ ...stream, from: 0, to: total, counts }], files, rejectFiles: [] });
  return total;
}

export async function eraseOneDriver(dir, wantedRows, signal) {
  const warehouse = join(dir, 'warehouse');
  writeProject(dir, { ...RIDE_SHAPES.avro, map: rideMap }, 'ride-events');
  const rows = await fill(dir, warehouse, wantedRows, signal);
  const instance = await DuckDBInstance.create(':memory:', OFFLINE);
  const connection = await instance.connect();
  const select = async (sql) => (await connection.runAndReadAll(sql)).getRowsJS();
  try {
    const before = await pathsIn(warehouse);
    const [[driver]] = await select(`SELECT driverId FROM ${filesSql([before[0]])} LIMIT 1`);
    const where = `driverId = '${driver}'`;
    const held = await select(
      `SELECT filename, count(*)::INT FROM ${filesSql(before)} WHERE ${where} GROUP BY 1`,
    );
    const erased = sum(held, ([, count]) => count);

    const places = ['--project', dir, '--warehouse', warehouse];
    const usage = await measure([CLI, 'erase', TABLE, '--where', where, '--yes', ...places], signal);

    const after = await pathsIn(warehouse);
    const rewritten = before.filter((path) => !after.includes(path));
    if (rewritten.length !== held.length || held.some(([path]) => !rewritten.includes(path)))
      throw new Error(`it rewrote ${rewritten.length} files, and ${held.length} held the driver`);
    const [[left, his]] = await select(
      `SELECT count(*)::INT, count(*) FILTER (${where})::INT FROM ${filesSql(after)}`,
    );
    if (left !== rows - erased || his > 0)
      throw new Error(`it left ${left} rows, ${his} of them the driver's`);
    const note =
      `Erasing one driver's ${counted(erased, 'row')} from ${counted(rows, 'row')} rewrote the ${held.length} of ${before.length} ` +
      `files that held them, in ${usage.cpuSeconds.toFixed(1)} CPU-seconds and ${Math.round(usage.peakRssMb)} MB.`;
    return { ...usage, rows, erased, files: before.length, rewritten: rewritten.length, note };
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
