// A connection's settings. But for the time zone, one that would change an answer can be set only to the value that it has.
import { SERVER_VERSION } from '../../query/postgres/catalog-schema.ts';
import { sessionZoneOf } from '../../query/postgres/session-zone.ts';
import { problemInZone, ZONE_HELP } from '../../query/sandbox/time-zones.ts';
import { overLimit, PostgresError, unsupported } from './errors.ts';

const MAX_SETTINGS = 200;
const MAX_LENGTH = 1000;

/** The fixed settings that a client is told of when it connects. */
export const REPORTED = {
  server_version: SERVER_VERSION,
  server_encoding: 'UTF8',
  client_encoding: 'UTF8',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  integer_datetimes: 'on',
  standard_conforming_strings: 'on',
  default_transaction_read_only: 'on',
  is_superuser: 'off',
};

const DEFAULTS: Record<string, string> = Object.fromEntries(
  Object.entries({
    ...REPORTED,
    server_version_num: `${parseInt(SERVER_VERSION)}0000`,
    transaction_isolation: 'read committed',
    default_transaction_isolation: 'read committed',
    transaction_read_only: 'on',
    search_path: 'main',
    bytea_output: 'hex',
    max_identifier_length: '255',
    max_index_keys: '32',
    lc_collate: 'C',
  }).map(([name, value]) => [name.toLowerCase(), value]),
);

/** The spellings that a fixed setting accepts. Those with no pattern accept anything, to no effect. */
const ACCEPTED: Record<string, RegExp> = {
  // asyncpg puts quotes around it, and SQL_ASCII asks for no conversion.
  client_encoding: /^'?(?:utf-?8|unicode|sql_ascii)'?$/i,
  datestyle: /^iso(?:,? ?mdy)?$/i,
  intervalstyle: /^postgres$/i,
  standard_conforming_strings: /^(?:on|true)$/i,
  bytea_output: /^hex$/i,
  transaction_isolation: /^read (?:un)?committed$/i,
  default_transaction_isolation: /^read (?:un)?committed$/i,
};

const HELP: Record<string, string> = {
  transaction_isolation: 'each statement reads the newest snapshot, so read what must agree in one statement',
};

const UNITS_MS: Record<string, number> = { '': 1, ms: 1, s: 1000, min: 60_000, h: 3_600_000 };

/** The settings that work, those that drivers set and no answer depends on, and a client's own, which have a dot. */
const EXPECTED =
  /^(?:timezone|application_name|extra_float_digits|client_min_messages|jit|row_security|\w+_timeout|\w+_mem)$|\./;

/** Any setting is kept, so that a tool goes on. But a slip of the pen, or one of DuckDB's, must not seem to have worked. */
export function warningsAbout(name: string): PostgresError[] {
  if (Object.hasOwn(DEFAULTS, name) || EXPECTED.test(name)) return [];
  return [
    new PostgresError(
      '01000',
      `the setting ${name} has no effect here`,
      'only timezone and statement_timeout have one',
    ),
  ];
}

type Values = ReadonlyMap<string, string>;

export class Settings {
  /** What RESET goes back to. */
  #initial: Values = new Map([
    ['application_name', ''],
    ['statement_timeout', '0'],
    ['extra_float_digits', '1'],
    ['timezone', 'UTC'],
  ]);
  /** What ROLLBACK goes back to. */
  #committed = this.#initial;
  /** What COMMIT keeps, which is all but SET LOCAL. */
  #lasting = this.#initial;
  #current = this.#initial;

  get all(): Record<string, string> {
    return { ...Object.fromEntries(this.#current), ...DEFAULTS };
  }

  /** Zero if the client has set none. */
  get statementTimeoutMs(): number {
    return millisOf(this.get('statement_timeout'))!;
  }

  /** The zone as DuckDB names it, or undefined for UTC. */
  get timeZone(): string | undefined {
    return sessionZoneOf(this.get('timezone'))!.duckdb;
  }

  get(name: string): string {
    const value = Object.hasOwn(DEFAULTS, name) ? DEFAULTS[name] : this.#current.get(name);
    if (value === undefined) throw new PostgresError('42704', `there is no setting ${name}`);
    return value;
  }

  /** Takes the settings that a client gives when it connects, and returns a warning for each that is refused. */
  start(given: Values): PostgresError[] {
    const warnings: PostgresError[] = [];
    for (const [name, value] of given) {
      try {
        this.set(name, value);
        warnings.push(...warningsAbout(name));
      } catch (error) {
        if (!(error instanceof PostgresError)) throw error;
        // Drivers send settings that their users never chose, so a refusal must not keep them out.
        const outcome = this.#current.has(name) ? `, so ${name} stays ${this.get(name)}` : '';
        warnings.push(new PostgresError('01000', error.message + outcome, error.help));
      }
    }
    this.#initial = this.#committed = this.#current;
    return warnings;
  }

  endTransaction(isCommitted: boolean): void {
    this.#current = this.#lasting = this.#committed = isCommitted ? this.#lasting : this.#committed;
  }

  resetAll(): void {
    this.#current = this.#lasting = this.#initial;
  }

  /** Undefined sets the value that the connection began with. */
  set(name: string, given: string | undefined, isLocal = false): void {
    if (Object.hasOwn(DEFAULTS, name)) {
      if (given !== undefined && ACCEPTED[name]?.test(given) === false)
        throw unsupported(`${name} is always ${DEFAULTS[name]} here`, HELP[name]);
      return;
    }
    if (
      (this.#current.size >= MAX_SETTINGS && !this.#current.has(name)) ||
      name.length + (given?.length ?? 0) > MAX_LENGTH
    )
      throw overLimit(`a connection keeps up to ${MAX_SETTINGS} settings of ${MAX_LENGTH} characters`);
    const value = given === undefined ? (this.#initial.get(name) ?? '') : checked(name, given);
    this.#current = new Map(this.#current).set(name, value);
    if (!isLocal) this.#lasting = new Map(this.#lasting).set(name, value);
  }
}

/** The value as SHOW gives it. */
function checked(name: string, value: string): string {
  if (name === 'statement_timeout' && millisOf(value) === undefined)
    throw new PostgresError('22023', `${value} is not a time`, "write one like '30s'");
  if (name !== 'timezone') return value;
  const zone = sessionZoneOf(value);
  const problem = zone && problemInZone(zone.shown);
  if (zone && !problem) return zone.shown;
  throw new PostgresError('22023', problem ?? `there is no time zone ${value}`, ZONE_HELP);
}

function millisOf(text: string): number | undefined {
  const [, count, unit] = /^(\d+) ?(ms|s|min|h|)$/.exec(text) ?? [];
  return count === undefined ? undefined : Math.min(Number(count) * UNITS_MS[unit!]!, 2 ** 31 - 1);
}
