// Listens for PostgreSQL's clients, and takes each from its first message to its last.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import type { AccessOptions } from '../access.ts';
import { Conversation } from './conversation.ts';
import { errorResponse, FatalError, warningResponse } from './errors.ts';
import { authenticator, MAX_LOGIN_BYTES } from './login.ts';
import type { ClientSession, Shared } from './session.ts';
import { REPORTED } from './settings.ts';
import { startupSettings } from './startup-settings.ts';
import { BrokenStream, int32, message, Wire } from './wire.ts';

const [CANCEL_REQUEST, SSL_REQUEST, GSS_REQUEST] = [80_877_102, 80_877_103, 80_877_104];
const PROTOCOL = 3;

export interface PostgresServer {
  port: number;
  close(): void;
}

export async function startPostgres(
  { access, ...context }: Omit<Shared, 'room'> & { access: AccessOptions },
  port: number,
): Promise<PostgresServer> {
  const { limits } = context;
  const { maxConnections, loginMs, idleMs } = limits.postgres;
  const shared: Shared = { ...context, room: { usedBytes: 0, maxBytes: limits.unsent.maxBytes } };
  const logIn = authenticator(access);
  const wires = new Set<Wire>();
  /** By the key with which each is cancelled. */
  const sessions = new Map<string, ClientSession>();

  /** Gives the client's settings, or undefined if it only came to cancel another's query. */
  async function start(wire: Wire): Promise<Map<string, string> | undefined> {
    const fields = await wire.readBody(MAX_LOGIN_BYTES);
    const code = fields.int32();
    if (code === CANCEL_REQUEST) return void sessions.get(fields.bytes(8).toString('hex'))?.cancel();
    if (code === SSL_REQUEST || code === GSS_REQUEST) {
      await wire.send(Buffer.from('N'));
      await wire.flush();
      return start(wire);
    }
    if (code >> 16 !== PROTOCOL)
      throw new FatalError('0A000', `only version ${PROTOCOL} of the protocol is spoken`);
    const settings = new Map<string, string>();
    for (let name; (name = fields.string()) !== '';) settings.set(name.toLowerCase(), fields.string());
    const extensions = [...settings.keys()].filter((name) => name.startsWith('_pq_.'));
    if ((code & 0xffff) > 0 || extensions.length > 0)
      await wire.send(message('v', int32(PROTOCOL << 16), int32(extensions.length), ...extensions));
    return settings;
  }

  async function converse(socket: Socket, wire: Wire): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const closeAfter = (ms: number, state: string, text: string): void => {
      clearTimeout(timer);
      timer = setTimeout(() => wire.close(errorResponse(new FatalError(state, text))), ms);
    };
    socket.once('close', () => clearTimeout(timer));
    closeAfter(loginMs, '08006', 'logging in took too long');
    const given = await start(wire);
    if (!given) return;
    const conversation = new Conversation(shared, wire, await logIn(wire));
    if (sessions.size >= maxConnections)
      throw new FatalError(
        '53300',
        `the limit on connections, ${maxConnections}, is reached`,
        'close some, or use a smaller pool',
      );
    const { session } = conversation;
    const key = Buffer.concat([int32(randomInt(1, 2 ** 31)), int32(randomInt(2 ** 31))]);
    sessions.set(key.toString('hex'), session);
    socket.once('close', () => session.cancel());
    try {
      await wire.send(...session.settings.start(startupSettings(given)).map(warningResponse));
      await wire.send(...Object.entries(REPORTED).map((entry) => message('S', ...entry)), message('K', key));
      await conversation.ready();
      do closeAfter(idleMs, '57P05', `the connection was idle for ${idleMs / 1000} s`);
      while ((await conversation.next(() => clearTimeout(timer))) && socket.writable);
    } finally {
      sessions.delete(key.toString('hex'));
      session.close(() => true);
    }
  }

  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    const wire = new Wire(socket, limits.timeoutMs);
    wires.add(wire);
    // An error is followed by `close`, which the conversation notices.
    socket.on('error', () => {}).once('close', () => wires.delete(wire));
    converse(socket, wire).then(
      () => wire.close(),
      (error: unknown) =>
        wire.close(
          errorResponse(error instanceof BrokenStream ? new FatalError('08P01', error.message) : error),
        ),
    );
  });
  // The rest is for those that are logging in, or cancelling.
  server.maxConnections = 2 * maxConnections;
  await once(server.listen(port, access.host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const wire of wires) wire.close(errorResponse(new FatalError('57P01', 'the server is stopping')));
    },
  };
}
