// A connection's settings. One that would change what a query answers can be set only to the value that it has.
import { SERVER_VERSION } from '../../query/postgres/catalog-schema.ts';
import { overLimit, PostgresError, unsupported } from './errors.ts';

const MAX_SETTINGS = 200;
const MAX_LENGTH = 1000;

/** The settings that a client is told of when it connects. */
export const REPORTED = {
  server_version: SERVER_VERSION,
  server_encoding: 'UTF8',
  client_encoding: 'UTF8',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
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
  timezone: /^(?:(?:etc\/)?(?:utc|gmt)|z|local|[+-]?0+(?::00)?)$/i,
  client_encoding: /^(?:utf-?8|unicode)$/i,
  datestyle: /^iso(?:,? ?mdy)?$/i,
  intervalstyle: /^postgres$/i,
  standard_conforming_strings: /^(?:on|true)$/i,
  bytea_output: /^hex$/i,
  transaction_isolation: /^read (?:un)?committed$/i,
  default_transaction_isolation: /^read (?:un)?committed$/i,
};

const HELP: Record<string, string> = {
  timezone: "convert in the query: eventTime AT TIME ZONE 'Europe/London'",
  transaction_isolation: 'each statement reads the newest snapshot, so read what must agree in one statement',
};

const UNITS_MS: Record<string, number> = { '': 1, ms: 1, s: 1000, min: 60_000, h: 3_600_000 };

export class Settings {
  readonly #own = new Map([
    ['application_name', ''],
    ['statement_timeout', '0'],
    ['extra_float_digits', '1'],
  ]);
  readonly #beforeLocal = new Map<string, string>();

  get all(): Record<string, string> {
    return { ...Object.fromEntries(this.#own), ...DEFAULTS };
  }

  /** Zero if the client has set none. */
  get statementTimeoutMs(): number {
    return millisOf(this.#own.get('statement_timeout')!)!;
  }

  get(name: string): string {
    const value = Object.hasOwn(DEFAULTS, name) ? DEFAULTS[name] : this.#own.get(name);
    if (value === undefined) throw new PostgresError('42704', `there is no setting ${name}`);
    return value;
  }

  /** Takes back what SET LOCAL has set. */
  endTransaction(): void {
    for (const [name, value] of this.#beforeLocal) this.#own.set(name, value);
    this.#beforeLocal.clear();
  }

  /** Undefined sets the default. */
  set(name: string, value: string | undefined, isLocal = false): void {
    if (Object.hasOwn(DEFAULTS, name)) {
      if (value !== undefined && ACCEPTED[name]?.test(value) === false)
        throw unsupported(`${name} is always ${DEFAULTS[name]} here`, HELP[name]);
      return;
    }
    if (name === 'statement_timeout' && millisOf((value ??= '0')) === undefined)
      throw new PostgresError('22023', `${value} is not a time`, "write one like '30s'");
    if (
      (this.#own.size >= MAX_SETTINGS && !this.#own.has(name)) ||
      name.length + (value?.length ?? 0) > MAX_LENGTH
    )
      throw overLimit(`a connection keeps up to ${MAX_SETTINGS} settings of ${MAX_LENGTH} characters`);
    if (!isLocal) this.#beforeLocal.delete(name);
    else if (!this.#beforeLocal.has(name)) this.#beforeLocal.set(name, this.#own.get(name) ?? '');
    this.#own.set(name, value ?? '');
  }
}

function millisOf(text: string): number | undefined {
  const [, count, unit] = /^(\d+) ?(ms|s|min|h|)$/.exec(text) ?? [];
  return count === undefined ? undefined : Math.min(Number(count) * UNITS_MS[unit!]!, 2 ** 31 - 1);
}
