// The state of one logged-in client, and what each kind of statement does to it.
import { cancelled, QueryError } from '../../query/errors.ts';
import { mebibytes, type ServerLimits } from '../../query/limits.ts';
import type { QueryPool } from '../../query/pool.ts';
import { cellOf } from '../../query/postgres/text-format.ts';
import type { OnRows, Parameter, ResultColumn, ResultSummary } from '../../query/protocol.ts';
import { overLimit, PlacedError, PostgresError, warningResponse } from './errors.ts';
import { StoredRows, type SpoolRoom } from './portal.ts';
import { Settings, warningsAbout } from './settings.ts';
import type { Command, Query } from './statements.ts';
import { message, type Wire } from './wire.ts';

const MAX_PORTALS = 32;

export interface Shared {
  pool: QueryPool;
  limits: ServerLimits;
  room: SpoolRoom;
}

/** A statement with its parameters, or a cursor. Its query runs when it is first described or executed. */
export interface Portal {
  command: Command;
  parameters: Map<string, Parameter>;
  formats: number[];
  /** What the statement and its parameters take of the connection's room. */
  sizeBytes: number;
  /** Whether it outlasts its transaction. */
  isHeld?: boolean;
  rows?: StoredRows;
}

const settingColumns = (name: string): ResultColumn[] => [{ name, type: 'VARCHAR' }];

export class ClientSession {
  readonly settings = new Settings();
  readonly portals = new Map<string, Portal>();
  /** Idle, in a transaction, or in one that has failed. */
  status: 'I' | 'T' | 'E' = 'I';
  readonly #shared: Shared;
  readonly #wire: Wire;
  readonly #isReader: boolean;
  readonly #deallocate: (name: string | undefined) => void;
  #running = new AbortController();

  constructor(shared: Shared, wire: Wire, isReader: boolean, deallocate: (name: string | undefined) => void) {
    this.#shared = shared;
    this.#wire = wire;
    this.#isReader = isReader;
    this.#deallocate = deallocate;
  }

  /** Cancels what is running, and nothing that comes later. */
  cancel(reason: QueryError = cancelled()): void {
    this.#running.abort(reason);
    this.#running = new AbortController();
  }

  open(name: string, portal: Portal): void {
    if (name === '') this.close((_, each) => each === '');
    if (this.portals.has(name)) throw new PostgresError('42P03', `the cursor ${name} is open already`);
    if (this.portals.size >= MAX_PORTALS)
      throw overLimit(`a connection may have ${MAX_PORTALS} cursors open`, 'close some');
    this.portals.set(name, portal);
  }

  close(isClosed: (portal: Portal, name: string) => boolean): void {
    for (const [name, portal] of this.portals) {
      if (!isClosed(portal, name)) continue;
      portal.rows?.close();
      this.portals.delete(name);
    }
  }

  portal(name: string): Portal {
    const portal = this.portals.get(name);
    if (!portal) throw new PostgresError('34000', `there is no cursor ${name}`);
    return portal;
  }

  async #run(
    query: Query,
    parameters: Portal['parameters'],
    onRows?: OnRows<'postgres'>,
  ): Promise<ResultSummary> {
    const { pool, limits } = this.#shared;
    const { sql, text, start, readsCatalog } = query;
    const request = {
      ...{ sql, parameters, encoding: 'postgres' as const, ...limits.stream, isReader: this.#isReader },
      ...{ onlyDescribes: !onRows, mayShare: !!onRows && !readsCatalog },
      timeZone: this.settings.timeZone,
      postgresSettings: readsCatalog ? this.settings.all : undefined,
    };
    const { statementTimeoutMs } = this.settings;
    const stop = (): void =>
      this.cancel(
        new QueryError({ code: 'cancelled', message: 'the query was cancelled by statement_timeout' }),
      );
    const timer = statementTimeoutMs > 0 ? setTimeout(stop, statementTimeoutMs) : undefined;
    try {
      const summary = await pool.run(request, onRows ?? (() => {}), this.#running.signal);
      if (!summary.truncated) return summary;
      throw new QueryError({
        code: 'result-too-large',
        message: `the result is larger than ${mebibytes(request.maxBytes)}`,
        help: 'ask for it in parts',
      });
    } catch (error) {
      throw error instanceof QueryError ? new PlacedError(error, text.slice(0, start), sql) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** The columns and the parameters' types of a statement that has no values yet. */
  async describe(command: Command, parameters: Portal['parameters']): Promise<Partial<ResultSummary>> {
    if (command.kind === 'query') return this.#run(command, parameters);
    if (command.kind === 'declare')
      return { parameterTypes: (await this.#run(command.query, parameters)).parameterTypes };
    if (command.kind === 'fetch')
      return { columns: (await this.rowsOf({ command, parameters, formats: [], sizeBytes: 0 }))?.columns };
    return command.kind === 'show' ? { columns: settingColumns(command.name) } : {};
  }

  /** Undefined for a statement that gives no rows. */
  async rowsOf(portal: Portal): Promise<StoredRows | undefined> {
    const { command, parameters } = portal;
    this.requireUsable(command);
    if (command.kind === 'fetch')
      return command.tag === 'FETCH' ? this.#cursor(command.name).rows : undefined;
    if (portal.rows || (command.kind !== 'query' && command.kind !== 'show')) return portal.rows;
    const rows = new StoredRows(this.#shared.room);
    try {
      if (command.kind === 'show') await rows.add([cellOf(this.settings.get(command.name))]);
      rows.columns =
        command.kind === 'show'
          ? settingColumns(command.name)
          : (await this.#run(command, parameters, (batch) => rows.add(batch.rows))).columns;
    } catch (error) {
      rows.close();
      throw error;
    }
    return (portal.rows = rows);
  }

  #cursor(name: string): Portal & { rows: StoredRows } {
    const { rows, ...portal } = this.portal(name);
    if (!rows) throw new PostgresError('55000', `the cursor ${name} has no rows to fetch`);
    return { ...portal, rows };
  }

  /** A simple query has no formats of its own, so it fetches in those of its cursor. */
  formatsOf({ command, formats }: Portal): number[] {
    return command.kind === 'fetch' && formats.length === 0 ? this.portal(command.name).formats : formats;
  }

  requireUsable({ kind }: Command): void {
    if (this.status === 'E' && kind !== 'end' && kind !== 'savepoint' && kind !== 'empty')
      throw new PostgresError('25P02', 'a statement of this transaction has failed', 'end it with ROLLBACK');
  }

  /** Sends the portal's next rows, and the message that ends them. */
  async execute(portal: Portal, maxRows: number): Promise<void> {
    const { command } = portal;
    const rows = await this.rowsOf(portal);
    const { signal } = this.#running;
    if (command.kind === 'empty') return this.#wire.send(message('I'));
    if (command.kind === 'fetch') {
      const count = await this.#cursor(command.name).rows.send(
        rows && this.#wire,
        this.formatsOf(portal),
        command.count,
        signal,
      );
      return this.#wire.send(message('C', `${command.tag} ${count}`));
    }
    if (!rows) return this.#wire.send(message('C', await this.#perform(portal)));
    const count = await rows.send(this.#wire, portal.formats, maxRows, signal);
    return this.#wire.send(
      count === maxRows ? message('s') : message('C', command.kind === 'show' ? 'SHOW' : `SELECT ${count}`),
    );
  }

  /** Returns the command's tag. */
  async #perform({ command, parameters, sizeBytes }: Portal): Promise<string> {
    switch (command.kind) {
      case 'begin':
        this.settings.set('transaction_isolation', command.isolation);
        this.status = 'T';
        return 'BEGIN';
      case 'end': {
        const tag = this.status === 'E' ? 'ROLLBACK' : command.tag;
        this.status = 'I';
        this.close(({ isHeld }) => !isHeld);
        this.settings.endTransaction(tag === 'COMMIT');
        return tag;
      }
      case 'savepoint':
        // Nothing is ever written, so there is nothing to go back to.
        if (command.tag === 'ROLLBACK' && this.status === 'E') this.status = 'T';
        return command.tag;
      case 'set': {
        const { name, value, isLocal, tag } = command;
        if (name === undefined) this.settings.resetAll();
        else this.settings.set(name, value, isLocal);
        if (this.status === 'I') this.settings.endTransaction(true);
        if (name !== undefined && tag === 'SET')
          await this.#wire.send(...warningsAbout(name).map(warningResponse));
        return tag;
      }
      case 'declare': {
        const { name, query, isHeld, isBinary } = command;
        if (this.status === 'I' && !isHeld)
          throw new PostgresError(
            '25P01',
            'a cursor lasts as long as its transaction',
            'write BEGIN first, or declare it WITH HOLD',
          );
        const cursor: Portal = { command: query, parameters, formats: [Number(isBinary)], sizeBytes, isHeld };
        this.open(name, cursor);
        await this.rowsOf(cursor).catch((error: unknown) => {
          this.portals.delete(name);
          throw error;
        });
        return 'DECLARE CURSOR';
      }
      case 'close':
        this.close((_, name) => name === (command.name ?? name));
        return 'CLOSE CURSOR';
      case 'nothing':
        return command.tag;
      case 'deallocate':
        this.#deallocate(command.name);
        return 'DEALLOCATE';
      default:
        this.close(() => true);
        this.#deallocate(undefined);
        this.settings.resetAll();
        if (this.status === 'I') this.settings.endTransaction(true);
        return 'DISCARD ALL';
    }
  }
}
