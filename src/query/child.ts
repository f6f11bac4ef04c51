// The entry point of a query process.
import { rmSync } from 'node:fs';
import type { ChildOptions, FromChild, QueryRequest, RowBatch, ToChild } from './protocol.ts';
import { Catalog } from './sandbox/catalog.ts';
import { execute } from './sandbox/execute.ts';
import { failureOf, outOfMemory } from './sandbox/failures.ts';

const MEMORY_CHECK_INTERVAL_MS = 20;

const options = JSON.parse(process.argv[2]!) as ChildOptions;
const catalog = new Catalog(options);
let lastBatchTaken = Promise.resolve();
let markTaken = (): void => {};

function send(message: FromChild): void {
  process.send!(message, (error: Error | null) => error && die());
}

/** `process.exit` would wait for a running query. */
function die(): void {
  try {
    rmSync(options.spillDir, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

async function sendRows(batch: RowBatch): Promise<void> {
  await lastBatchTaken;
  lastBatchTaken = new Promise((resolve) => (markTaken = resolve));
  send({ kind: 'rows', batch });
}

async function answer(request: QueryRequest): Promise<void> {
  // DuckDB's own limit leaves out much, such as a huge string from repeat().
  const memoryCheck = setInterval(() => {
    if (process.memoryUsage.rss() <= options.memoryBytes) return;
    send({ kind: 'failed', failure: outOfMemory(options.memoryBytes), reusable: false });
  }, MEMORY_CHECK_INTERVAL_MS);
  // Memory that one query leaves behind must not count against the next.
  const isLean = (): boolean => process.memoryUsage.rss() < options.memoryBytes / 3;
  try {
    const summary = await execute(catalog, request, sendRows);
    send({ kind: 'done', summary, reusable: isLean() });
  } catch (error) {
    const failure = failureOf(error, request.sql, options);
    send({ kind: 'failed', failure, reusable: isLean() && failure.code !== 'engine-failed' });
  } finally {
    clearInterval(memoryCheck);
  }
}

process.on('message', (message: ToChild) =>
  message.kind === 'query' ? void answer(message.request) : markTaken(),
);
process.on('disconnect', die);
if (!process.connected) die();
// These reach the whole process group, and the parent decides whether running queries may finish.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
