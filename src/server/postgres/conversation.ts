// Answers a logged-in client's messages: simple queries, and the steps of extended ones.
import { sum } from '../../base/collections.ts';
import { mebibytes } from '../../query/limits.ts';
import { POSTGRES_TYPES, postgresTypeOf } from '../../query/postgres/types.ts';
import type { Parameter } from '../../query/protocol.ts';
import { standInFor } from './asyncpg.ts';
import { errorResponse, overLimit, PostgresError, unsupported } from './errors.ts';
import { parameterOf } from './parameters.ts';
import { isBinaryAt, rowDescription } from './portal.ts';
import { ClientSession, type Portal, type Shared } from './session.ts';
import { statementsOf, type Statement } from './statements.ts';
import { BrokenStream, int16, int32, message, type Fields, type Wire } from './wire.ts';

/** What a statement or a portal takes beside its text. */
const ENTRY_BYTES = 1024;
/** The room for a connection's statements and portals, in its largest messages. */
const ROOM_IN_MESSAGES = 4;

interface Prepared extends Statement {
  /** Each parameter's type, or 0 where it is not known. */
  oids: number[];
  sizeBytes: number;
  /** The types of the columns as the client was told them. */
  described?: string;
}

const typesOf = (columns: { type: string }[] = []): string =>
  columns.map(({ type }) => postgresTypeOf(type)).join();

export class Conversation {
  readonly session: ClientSession;
  readonly #wire: Wire;
  readonly #maxMessageBytes: number;
  readonly #prepared = new Map<string, Prepared>();
  readonly #describedAs = new WeakMap<Portal, string>();
  /** After an error in an extended query, messages are passed over until the next Sync. */
  #isSkipping = false;
  #reportedZone: string | undefined;

  constructor(shared: Shared, wire: Wire, isReader: boolean) {
    this.#wire = wire;
    this.#maxMessageBytes = shared.limits.bodyBytes;
    this.session = new ClientSession(shared, wire, isReader, (name) =>
      name === undefined ? this.#prepared.clear() : this.#prepared.delete(name),
    );
  }

  /** Waits for one message, and answers it. Returns false once the client says goodbye. */
  async next(onReceived: () => void): Promise<boolean> {
    const { type, fields } = await this.#wire.read(this.#maxMessageBytes);
    onReceived();
    if (type === 'X') return false;
    if (this.#isSkipping && type !== 'S') return true;
    try {
      await this.#answer(type, fields);
    } catch (error) {
      if (error instanceof BrokenStream) throw error;
      if (this.session.status === 'T') this.session.status = 'E';
      this.#isSkipping = type !== 'Q';
      await this.#wire.send(errorResponse(error));
      await this.#wire.flush();
    }
    if (type === 'Q' || type === 'S') await this.ready();
    return true;
  }

  async ready(): Promise<void> {
    const { session } = this;
    this.#isSkipping = false;
    if (session.status === 'I') session.close(({ isHeld }) => !isHeld);
    const zone = session.settings.get('timezone');
    if (zone !== this.#reportedZone) await this.#wire.send(message('S', 'TimeZone', zone));
    this.#reportedZone = zone;
    await this.#wire.send(message('Z', Buffer.from(session.status)));
    await this.#wire.flush();
  }

  async #answer(type: string, fields: Fields): Promise<void> {
    switch (type) {
      case 'Q':
        return this.#query(fields.string());
      case 'P': {
        const name = fields.string();
        const sent = { text: fields.string(), oids: fields.list(() => fields.int32()) };
        const { text, oids } = standInFor(sent.text) ?? sent;
        return this.#parse(name, text, oids);
      }
      case 'B':
        return this.#bind(fields.string(), this.#statement(fields.string()), fields);
      case 'D':
        return fields.bytes(1).toString() === 'S'
          ? this.#describe(this.#statement(fields.string()))
          : this.#describePortal(this.session.portal(fields.string()));
      case 'E':
        return this.#execute(this.session.portal(fields.string()), Math.max(fields.int32(), 0) || Infinity);
      case 'C': {
        const [kind, name] = [fields.bytes(1).toString(), fields.string()];
        if (kind === 'S') this.#prepared.delete(name);
        else this.session.close((_, each) => each === name);
        return this.#wire.send(message('3'));
      }
      case 'H':
        return this.#wire.flush();
      case 'S':
        return;
      default:
        throw new BrokenStream(`messages of type ${type} are not read`);
    }
  }

  #statementsOf(text: string): Statement[] {
    return statementsOf(text, (name) => Object.hasOwn(this.session.settings.all, name));
  }

  async #query(text: string): Promise<void> {
    const { session } = this;
    for (const { command } of this.#statementsOf(text)) {
      const portal: Portal = {
        command,
        parameters: new Map(),
        formats: [],
        sizeBytes: this.#reserve(command.kind === 'declare' ? text.length : 0),
      };
      session.open('', portal);
      const rows = await session.rowsOf(portal);
      if (rows) await this.#wire.send(rowDescription(rows.columns, session.formatsOf(portal)));
      await session.execute(portal, Infinity);
    }
    session.close((_, name) => name === '');
  }

  #reserve(textBytes: number): number {
    const maxBytes = ROOM_IN_MESSAGES * this.#maxMessageBytes;
    const used = sum(
      [...this.#prepared.values(), ...this.session.portals.values()],
      ({ sizeBytes }) => sizeBytes,
    );
    if (textBytes > 0 && used + textBytes + ENTRY_BYTES > maxBytes)
      throw overLimit(
        `a connection's prepared statements and cursors may take ${mebibytes(maxBytes)}`,
        'close some, or DEALLOCATE ALL',
      );
    return textBytes + ENTRY_BYTES;
  }

  #statement(name: string): Prepared {
    const prepared = this.#prepared.get(name);
    if (!prepared) throw new PostgresError('26000', `there is no prepared statement ${name}`);
    return prepared;
  }

  #parse(name: string, text: string, given: number[]): Promise<void> {
    if (name === '') this.#prepared.delete(name);
    if (this.#prepared.has(name))
      throw new PostgresError('42P05', `the statement ${name} is prepared already`);
    const [statement, ...others] = this.#statementsOf(text) as [Statement, ...Statement[]];
    if (others.length > 0)
      throw new PostgresError('42601', `there are ${others.length + 1} statements`, 'prepare one at a time');
    const length = statement.parameters.reduce((most, number) => Math.max(most, number), given.length);
    const oids = Array.from({ length }, (_, index) => given[index] ?? 0);
    this.#prepared.set(name, {
      ...statement,
      oids,
      sizeBytes: this.#reserve(name.length + text.length + 8 * length + 1),
    });
    return this.#wire.send(message('1'));
  }

  #parametersOf(
    { parameters, lists, oids }: Prepared,
    values: (Buffer | null)[],
    formats: number[],
  ): Map<string, Parameter> {
    return new Map(
      parameters.map((number) => [
        String(number),
        parameterOf(
          number,
          oids[number - 1]!,
          values[number - 1],
          isBinaryAt(formats, number - 1),
          lists.includes(number),
        ),
      ]),
    );
  }

  #bind(name: string, prepared: Prepared, fields: Fields): Promise<void> {
    const parameterFormats = fields.list(() => fields.int16());
    const values = fields.list(() => fields.value());
    const formats = fields.list(() => fields.int16());
    if (values.length !== prepared.oids.length)
      throw new PostgresError(
        '08P01',
        `${values.length} parameters were given, and the statement has ${prepared.oids.length}`,
      );
    if (name === '') this.session.close((_, each) => each === '');
    const sizeBytes = this.#reserve(
      name.length + prepared.sizeBytes + sum(values, (value) => value?.length ?? 0),
    );
    const portal = {
      command: prepared.command,
      parameters: this.#parametersOf(prepared, values, parameterFormats),
      formats,
      sizeBytes,
    };
    this.session.open(name, portal);
    if (prepared.described !== undefined) this.#describedAs.set(portal, prepared.described);
    return this.#wire.send(message('2'));
  }

  async #describe(prepared: Prepared): Promise<void> {
    this.session.requireUsable(prepared.command);
    const { columns, parameterTypes } = await this.session.describe(
      prepared.command,
      this.#parametersOf(prepared, [], []),
    );
    prepared.oids = prepared.oids.map((oid, index) => {
      const type = parameterTypes?.get(String(index + 1)) ?? 'VARCHAR';
      return (
        oid ||
        POSTGRES_TYPES[postgresTypeOf(type.replace(/\[\]$/, ''))][type.endsWith('[]') ? 'arrayOid' : 'oid']
      );
    });
    prepared.described = typesOf(columns);
    await this.#wire.send(
      message('t', int16(prepared.oids.length), ...prepared.oids.map(int32)),
      columns ? rowDescription(columns, []) : message('n'),
    );
  }

  async #describePortal(portal: Portal): Promise<void> {
    const rows = await this.session.rowsOf(portal);
    this.#describedAs.delete(portal);
    await this.#wire.send(rows ? rowDescription(rows.columns, this.session.formatsOf(portal)) : message('n'));
  }

  async #execute(portal: Portal, maxRows: number): Promise<void> {
    const described = this.#describedAs.get(portal);
    // Drivers know these words, and prepare the statement again.
    if (described !== undefined && described !== typesOf((await this.session.rowsOf(portal))?.columns))
      throw unsupported(
        'cached plan must not change result type',
        'a table or a view has changed, so prepare the statement again',
      );
    await this.session.execute(portal, maxRows);
  }
}
