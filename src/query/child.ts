// The entry point of a query process.
import { rmSync } from 'node:fs';
import type { FromChild, Job, RowBatch, Task, ToChild } from './protocol.ts';
import { listRelations } from './sandbox/relations.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { execute } from './sandbox/execute.ts';
import { failureOf, outOfMemory } from './sandbox/failures.ts';

const MEMORY_CHECK_INTERVAL_MS = 20;

const spillDir = process.argv[2]!;
let sandbox: Sandbox;
let lastBatchTaken = Promise.resolve();
let markTaken = (): void => {};

function send(message: FromChild): void {
  process.send!(message, (error: Error | null) => error && die());
}

/** Kills this process, because `process.exit` would wait for a running query. */
function die(): void {
  try {
    rmSync(spillDir, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

async function sendRows(batch: RowBatch): Promise<void> {
  await lastBatchTaken;
  lastBatchTaken = new Promise((resolve) => (markTaken = resolve));
  send({ kind: 'rows', batch });
}

async function runTask({ module, name, input }: Task): Promise<unknown> {
  const exported = (await import(module)) as Record<string, (input: unknown) => unknown>;
  return exported[name]!(input);
}

async function perform(job: Job): Promise<unknown> {
  if (job.kind === 'task') return runTask(job.task);
  if (job.kind === 'relations') return listRelations(sandbox, job.isReader);
  if (!job.request.postgresSettings) return execute(sandbox, job.request, sendRows);
  return (await import('./postgres/catalog.ts')).queryCatalog(sandbox, job.request, sendRows);
}

async function answer(job: Job): Promise<void> {
  const { options } = sandbox;
  // DuckDB's own limit leaves out much, such as a huge string from repeat().
  const memoryCheck = setInterval(() => {
    if (process.memoryUsage.rss() <= options.memoryBytes) return;
    send({ kind: 'failed', failure: outOfMemory(options.memoryBytes), reusable: false });
  }, MEMORY_CHECK_INTERVAL_MS);
  // Memory that one query leaves behind must not count against the next.
  const isReusable = (): boolean => process.memoryUsage.rss() < options.memoryBytes / 3;
  try {
    const result = await perform(job);
    send({ kind: 'done', result, reusable: isReusable() });
  } catch (error) {
    const failure = failureOf(error, '', options);
    send({ kind: 'failed', failure, reusable: isReusable() && failure.code !== 'engine-failed' });
  } finally {
    clearInterval(memoryCheck);
  }
}

process.on('message', (message: ToChild) => {
  if (message.kind === 'options') sandbox = new Sandbox(message.options);
  else if (message.kind === 'taken') markTaken();
  else void answer(message);
});
send({ kind: 'started' });
process.on('disconnect', die);
if (!process.connected) die();
// These signals reach the whole process group, and the parent decides whether running queries may finish.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
