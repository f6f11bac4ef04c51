import { cancelled, QueryError, type QueryFailure } from './errors.ts';
import type { QueryLimits } from './limits.ts';
import { QueryProcess } from './process.ts';
import { PROJECT_FILES, projectVersion } from './project-version.ts';
import type {
  Encoding,
  Job,
  OnRows,
  ProjectLocation,
  QueryRequest,
  ResultSummary,
  Task,
  Relation,
} from './protocol.ts';
import { SharedResults } from './shared-results.ts';

const START_LIMIT_MS = 30_000;
const BUSY_HELP = 'try again shortly';

interface Waiter {
  jobKey: string;
  /** Ends the wait. Without an error, the job may run. */
  leave(error?: Error): void;
}

const notStarted = (seconds: number): QueryFailure => ({
  code: 'engine-failed',
  message: `the process for the query did not start in ${seconds} s`,
  help: 'the machine may be overloaded',
});

const ranTooLong = (seconds: number): QueryFailure => ({
  code: 'timeout',
  message: `the query ran for more than ${seconds} s`,
  help: 'narrow it with WHERE or LIMIT, or start the server with a longer --query-timeout',
});

/** Runs queries in child processes, which start when first needed. */
export class QueryPool {
  readonly shared: SharedResults;
  readonly #location: ProjectLocation;
  readonly #limits: QueryLimits;
  readonly #processes = new Set<QueryProcess>();
  readonly #idle: QueryProcess[] = [];
  /** The jobs that wait for a process, in order of arrival. */
  readonly #waiting = new Set<Waiter>();
  /** The key of each running job: its SQL, or its task's name. */
  readonly #running: string[] = [];
  /** How many queries wait for the result of an equal one. */
  #following = 0;
  #closed = false;

  constructor({ projectDir, warehouse, withArchives }: ProjectLocation, limits: QueryLimits) {
    this.#location = { projectDir, warehouse, withArchives };
    this.#limits = limits;
    this.shared = new SharedResults(limits.sharedBytes, async (table) =>
      table === PROJECT_FILES
        ? projectVersion(projectDir)
        : (await import('../tables/read.ts')).readVersion(warehouse, table),
    );
  }

  /** Runs a query. It goes no faster than `onRows` takes its rows. */
  run<E extends Encoding>(
    request: QueryRequest<E>,
    onRows: OnRows<E>,
    signal?: AbortSignal,
  ): Promise<ResultSummary> {
    if (!request.mayShare) return this.#runQuery(request, onRows as OnRows, signal);
    return this.shared.answer(request, onRows as OnRows, {
      run: (onOwnRows, onTurn) => this.#runQuery(request, onOwnRows, signal, onTurn),
      wait: (outcome) => this.#follow(outcome, signal),
    });
  }

  async #runQuery(
    request: QueryRequest,
    onRows: OnRows,
    signal: AbortSignal | undefined,
    onTurn?: () => void,
  ): Promise<ResultSummary> {
    // The import is not awaited here, so that it overlaps with the start of the query's process.
    const held = import('../tables/read.ts').then(({ holdTables }) => holdTables(this.#location.warehouse));
    try {
      const summary = (await this.#run({ kind: 'query', request }, onRows, signal, onTurn)) as ResultSummary;
      this.shared.noteVersions(summary.tables);
      return summary;
    } finally {
      (await held)();
    }
  }

  runTask(task: Task, signal?: AbortSignal): Promise<unknown> {
    return this.#run({ kind: 'task', task }, () => {}, signal);
  }

  listRelations(isReader: boolean, signal?: AbortSignal): Promise<Relation[]> {
    return this.#run({ kind: 'relations', isReader }, () => {}, signal) as Promise<Relation[]>;
  }

  get load(): { running: number; waiting: number } {
    return { running: this.#running.length, waiting: this.#waiting.size + this.#following };
  }

  async #run(
    job: Job,
    onRows: OnRows,
    signal: AbortSignal | undefined,
    onTurn?: () => void,
  ): Promise<unknown> {
    const jobKey = job.kind === 'query' ? job.request.sql : job.kind === 'task' ? job.task.name : job.kind;
    await this.#waitForTurn(jobKey, signal);
    let disarm: (() => void) | undefined;
    let child: QueryProcess | undefined;
    try {
      if (this.#closed || signal?.aborted) throw cancelled();
      onTurn?.();
      child = this.#idleProcess() ?? this.#newProcess();
      const kill = child.kill.bind(child);
      // Starting has a limit of its own. Otherwise a busy machine would kill each new process and never answer.
      const startLimitMs = Math.max(START_LIMIT_MS, this.#limits.timeoutMs);
      disarm = this.#stopOnTimeoutOrAbort(signal, kill, notStarted, startLimitMs);
      return await child.run(job, onRows, () => {
        disarm?.();
        disarm = this.#stopOnTimeoutOrAbort(signal, kill, ranTooLong);
      });
    } finally {
      disarm?.();
      if (child?.alive) this.#idle.push(child);
      this.#running.splice(this.#running.indexOf(jobKey), 1);
      this.#admitNext();
    }
  }

  /** First come, first served, except that a flood of one query does not keep the others waiting behind it. */
  #admitNext(): void {
    const waiting = [...this.#waiting];
    const next = waiting.find(({ jobKey }) => !this.#running.includes(jobKey)) ?? waiting[0];
    if (!next) return;
    this.#running.push(next.jobKey);
    next.leave();
  }

  /** Cancels every query. */
  async close(): Promise<void> {
    this.#closed = true;
    this.shared.clear();
    for (const waiter of this.#waiting) waiter.leave(cancelled());
    for (const child of this.#processes) child.kill();
    await Promise.all([...this.#processes].map((child) => child.ended));
  }

  async #waitForTurn(jobKey: string, signal: AbortSignal | undefined): Promise<void> {
    if (this.#running.length < this.#limits.processes) {
      this.#running.push(jobKey);
      return;
    }
    this.#requireRoomToWait();
    await new Promise<void>((resolve, reject) => {
      const leave = (error?: Error): void => {
        this.#waiting.delete(waiter);
        disarm();
        if (error) reject(error);
        else resolve();
      };
      const waiter: Waiter = { jobKey, leave };
      const disarm = this.#stopOnTimeoutOrAbort(signal, leave, (seconds) => ({
        code: 'busy',
        message: `the query waited ${seconds} s for others to finish`,
        help: BUSY_HELP,
      }));
      this.#waiting.add(waiter);
    });
  }

  /** This needs no time limit, because the run that it waits for has one. */
  async #follow<T>(outcome: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    if (signal?.aborted) throw cancelled();
    this.#requireRoomToWait();
    this.#following++;
    let disarm: (() => void) | undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        disarm = this.#stopOnTimeoutOrAbort(signal, reject, ranTooLong, Infinity);
        outcome.then(resolve, reject);
      });
    } finally {
      disarm?.();
      this.#following--;
    }
  }

  #requireRoomToWait(): void {
    if (this.load.waiting < this.#limits.queueLength) return;
    throw new QueryError({ code: 'busy', message: 'too many queries are waiting to run', help: BUSY_HELP });
  }

  /** Calls `stop` when time is up or the caller leaves, unless the returned function is called first. */
  #stopOnTimeoutOrAbort(
    signal: AbortSignal | undefined,
    stop: (reason: Error) => void,
    timeoutFailure: (seconds: number) => QueryFailure,
    timeoutMs = this.#limits.timeoutMs,
  ): () => void {
    const onTimeout = (): void => stop(new QueryError(timeoutFailure(timeoutMs / 1000)));
    const onAbort = (): void => stop(signal?.reason instanceof QueryError ? signal.reason : cancelled());
    const timer = Number.isFinite(timeoutMs) ? setTimeout(onTimeout, timeoutMs) : undefined;
    signal?.addEventListener('abort', onAbort);
    return () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    };
  }

  /** Takes the process that was used last, whose caches are warmest. */
  #idleProcess(): QueryProcess | undefined {
    let child = this.#idle.pop();
    while (child && !child.alive) child = this.#idle.pop();
    return child;
  }

  #newProcess(): QueryProcess {
    const { memoryBytes, spillBytes } = this.#limits;
    const child = new QueryProcess({ ...this.#location, memoryBytes, spillBytes });
    this.#processes.add(child);
    void child.ended.then(() => this.#processes.delete(child));
    return child;
  }
}
