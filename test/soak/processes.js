// The processes of a soak: the runs that it abuses, and the server that it keeps asking.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../dist/src/cli/bin.cjs', import.meta.url));
const QUERY_PAUSE_MS = 500;

const children = new Set();
// A stopped process would otherwise outlive the soak.
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));

/** `ended` gives its exit status and its output. */
export function start(program, args, { env = {}, onLine = () => {} } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  child.stdin.on('error', () => {});
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  createInterface({ input: child.stderr }).on('line', (line) => {
    output.stderr = `${output.stderr}${line}\n`.slice(-4000);
    onLine(line);
  });
  const ended = once(child, 'close').then(([status]) => {
    children.delete(child);
    return { status, ...output };
  });
  return { child, ended };
}

export const eventfold = (args, options) => start(process.execPath, [BIN, ...args], options);

export async function succeeds(name, { ended }) {
  const { status, stdout, stderr } = await ended;
  if (status !== 0) throw new Error(`${name} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** One `run` that is started again after each kill. Any other end of it is a problem. */
export class Runner {
  isStalled = false;
  #process;

  constructor(args, report) {
    this.args = args;
    this.report = report;
    this.#start();
  }

  async kill(downMs) {
    await this.#end('SIGKILL');
    await sleep(downMs);
    this.#start();
  }

  async stall(ms) {
    this.isStalled = true;
    this.#process.child.kill('SIGSTOP');
    await sleep(ms);
    this.#process.child.kill('SIGCONT');
    this.isStalled = false;
  }

  async stop() {
    // Before it has said anything, it may not be listening for signals yet.
    await Promise.race([this.#process.spoke, this.#process.ended]);
    const { status, stderr } = await this.#end('SIGTERM');
    if (status !== 0) this.report.problems.push(`a run ended with ${status} on SIGTERM:\n${stderr}`);
  }

  #end(signal) {
    this.#process.isEnding = true;
    this.#process.child.kill(signal);
    return this.#process.ended;
  }

  #start() {
    const { report } = this;
    const onLine = (line) => {
      if (line.startsWith('committed ')) report.commits++;
      if (line.includes('another process has written')) report.fenced++;
      if (line.startsWith('compacted ')) report.compactions++;
    };
    const started = (this.#process = eventfold(this.args, { onLine }));
    started.spoke = once(started.child.stderr, 'data');
    void started.ended.then(({ status, stderr }) => {
      if (!started.isEnding) report.problems.push(`a run ended by itself, with ${status}:\n${stderr}`);
    });
  }
}

/**
 * Asks until `signal` aborts. No answer may hold a row twice, an aborted row, or one that has been erased. Apart from the
 * rows that `erasedSql` matches, none may have fewer than the last.
 */
export async function keepQuerying(args, erasedSql, report, signal) {
  const body = `SELECT count(*) AS n, count(DISTINCT id) AS ids, count(*) FILTER (id < 0) AS aborted,
    count(*) FILTER (${erasedSql}) AS erasable FROM soak`;
  let onUrl;
  const listening = new Promise((resolve) => (onUrl = resolve));
  const onLine = (line) => line.includes('listening on') && onUrl(/http:\S+/.exec(line)[0]);
  const server = eventfold(['serve', '--port', '0', ...args], { onLine });
  const url = await Promise.race([listening, server.ended.then(() => undefined)]);
  for (let before = 0; !signal.aborted; await sleep(QUERY_PAUSE_MS)) {
    const { isErased } = report;
    const text = await fetch(`${url}/v1/query`, { method: 'POST', body }).then(
      (response) => response.text(),
      String,
    );
    const [row] = text.startsWith('{"columns"') ? JSON.parse(text).rows : [];
    report.queries++;
    if (
      !row ||
      row.n !== row.ids ||
      row.aborted > 0 ||
      row.n - row.erasable < before ||
      (isErased && row.erasable > 0)
    )
      report.problems.push(`after ${before} rows, a query gave ${text}`);
    if (!row) continue;
    before = row.n - row.erasable;
    report.erasable = row.erasable;
  }
  server.child.kill('SIGTERM');
  await server.ended;
}
