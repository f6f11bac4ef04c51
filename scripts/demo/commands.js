import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from '../prepare.js';

/** Owns the demo's eventfold processes. A stop, or the first failure, ends them all. */
export class Commands {
  /** The first error, unless a stop was asked for before it. */
  failure;
  #failed = new AbortController();
  #running = new Set();
  #settings;

  constructor(settings, stopSignal) {
    this.#settings = settings;
    this.signal = AbortSignal.any([stopSignal, this.#failed.signal]);
  }

  /** Runs a command that ends by itself, and shows its log only if it fails. */
  async run(args) {
    const { child, closed } = this.#start(args, 'pipe');
    let log = '';
    child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
    const [status] = await closed;
    if (status !== 0) throw new Error(`eventfold ${args[0]} failed:\n${log.trimEnd()}`);
  }

  /** Starts a command that should last as long as the demo. */
  keepRunning(args) {
    this.#start(args, 'inherit').closed.then(
      () => this.fail(new Error(`eventfold ${args[0]} has stopped`)),
      (error) => this.fail(error),
    );
  }

  fail(error) {
    if (this.signal.aborted) return;
    this.failure = error;
    this.#failed.abort();
  }

  ended() {
    return Promise.allSettled(this.#running);
  }

  #start(args, stderr) {
    this.signal.throwIfAborted();
    const child = spawn(process.execPath, [CLI, ...args, ...this.#settings], {
      stdio: ['ignore', 'ignore', stderr],
    });
    const stop = () => child.kill('SIGTERM');
    this.signal.addEventListener('abort', stop);
    const closed = once(child, 'close').finally(() => {
      this.signal.removeEventListener('abort', stop);
      this.#running.delete(closed);
    });
    this.#running.add(closed);
    return { child, closed };
  }
}
