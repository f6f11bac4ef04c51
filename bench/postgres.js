// `node bench/postgres.js`: the same queries over HTTP and over the Postgres protocol. See docs/performance.md.
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ingest, loadPlan } from '../dist/src/index.js';
import { int32, message } from '../dist/src/server/postgres/wire.js';
import { startServer } from '../dist/src/server/server.js';
import { markdownTable } from './markdown-table.js';
import { TABLE, writeEvents } from './query/data.js';

const EVENTS = 1_000_000;
const RUNS = 15;
const READY = message('Z', Buffer.from('I'));
const QUERIES = {
  'one value': 'SELECT 1',
  'fares by ride type': `SELECT rideType, avg(fareAmount) FROM ${TABLE} WHERE eventType = 'COMPLETED' GROUP BY ALL`,
  '50,000 whole rows': `FROM ${TABLE} LIMIT 50000`,
};

/** Neither client parses its rows, so that only the server is timed. */
async function postgresClient(url) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').setNoDelay();
  async function ask(bytes) {
    socket.write(bytes);
    for (let tail = Buffer.alloc(0); !tail.subarray(-READY.length).equals(READY);) {
      tail = Buffer.concat([tail.subarray(-64), ...(await once(socket, 'data'))]);
      if (tail.includes('VERROR')) throw new Error(tail.toString());
    }
  }
  await ask(message('_', int32(3 << 16), 'user', 'bench', '').subarray(1));
  return (sql) => ask(message('Q', sql));
}

const projectDir = mkdtempSync(join(tmpdir(), 'eventfold-bench-'));
let server;
try {
  cpSync(new URL('../mappings', import.meta.url), join(projectDir, 'mappings'), { recursive: true });
  const [file, warehouse] = ['rides.jsonl', 'warehouse'].map((name) => join(projectDir, name));
  writeEvents(file, EVENTS, {});
  await ingest({ plan: loadPlan(projectDir), warehouse, files: [file] });
  // With no room for shared results, every query runs.
  server = await startServer({
    projectDir,
    warehouse,
    host: '127.0.0.1',
    port: 0,
    pgPort: 0,
    limits: { sharedBytes: 0 },
  });
  const clients = [
    async (body) => {
      const response = await fetch(`${server.url}/v1/query`, { method: 'POST', body });
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
    },
    await postgresClient(server.postgresUrl),
  ];
  const rows = [];
  for (const [title, sql] of Object.entries(QUERIES)) {
    const times = clients.map(() => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [index, ask] of clients.entries()) {
        const startMs = performance.now();
        await ask(sql);
        times[index].push(performance.now() - startMs);
      }
    }
    rows.push([title, ...times.map((own) => own.sort((a, b) => a - b)[RUNS >> 1].toFixed(1))]);
  }
  console.log(markdownTable(['Median, ms', 'HTTP', 'Postgres'], rows));
} finally {
  await server?.close();
  rmSync(projectDir, { recursive: true, force: true });
}
