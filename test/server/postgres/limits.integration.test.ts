// Clients that are idle, stalled, too many or not PostgreSQL's at all.
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { SERVER_LIMITS } from '../../../src/query/limits.ts';
import { int16, int32, message } from '../../../src/server/postgres/wire.ts';
import { startServer } from '../../../src/server/server.ts';
import { sharedProject } from '../../query/tables.ts';

const project = sharedProject();
const STARTUP = message('_', int32(3 << 16), 'user', 'a', '').subarray(1);
const READY = 'Z\0\0\0\x05';

async function serve(postgres = {}, limits = {}) {
  const all = { ...limits, postgres: { ...SERVER_LIMITS.postgres, ...postgres } };
  const server = await startServer({ ...project, host: '127.0.0.1', port: 0, pgPort: 0, limits: all });
  onTestFinished(() => server.close());
  return (...messages) => {
    const socket = connect(Number(new URL(server.postgresUrl).port), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    let received = '';
    socket.on('data', (bytes) => (received += bytes.toString('latin1'))).write(Buffer.concat(messages));
    return { socket, gets: (text) => expect.poll(() => received, { timeout: 30_000 }).toContain(text) };
  };
}

test('a client that is silent is closed, before and after it logs in', async () => {
  await (await serve({ loginMs: 50 }))().gets('logging in took too long');
  await (await serve({ idleMs: 50 }))(STARTUP).gets('was idle for');
});

test('past the limit of connections, one is refused until another leaves', async () => {
  const client = await serve({ maxConnections: 1 });
  const first = client(STARTUP);
  await first.gets(READY);
  const second = client(STARTUP);
  await second.gets('the limit on connections, 1, is reached');
  first.socket.write(message('X'));
  await Promise.all([first, second].map(({ socket }) => socket.closed || once(socket, 'close')));
  await client(STARTUP).gets(READY);
});

test('what is too large, or not the protocol, is refused', async () => {
  const client = await serve();
  await client(Buffer.from('POST /v1/query HTTP/1.1\r\n\r\n')).gets('larger than the limit');
  await client(STARTUP, Buffer.from('Q'), int32(2 ** 30)).gets('larger than the limit');
  await client(STARTUP, message('B', 'no end').subarray(0, 5), Buffer.from('no zero')).gets('ends too soon');
  const parse = (_, i) => message('P', `s${i}`, `select '${'x'.repeat(1_000_000)}'`, int16(0));
  await client(STARTUP, ...Array.from({ length: 5 }, parse), message('S')).gets(
    'prepared statements and cursors may take 4 MiB',
  );
});

test('a client that does not read holds no process, and its results take bounded room', async () => {
  const client = await serve({}, { processes: 1, unsent: { maxReplies: 10, maxBytes: 30e6 } });
  const large = "select repeat('x', 1000) from range(20000)";
  const stalled = client(STARTUP, message('Q', large));
  await stalled.gets('xxxx');
  stalled.socket.pause();
  await client(STARTUP, message('Q', 'select 41 + 1')).gets('SELECT 1');
  await client(
    STARTUP,
    message('Q', `begin; declare a cursor for ${large}; declare b cursor for ${large}`),
  ).gets('have yet to fetch take more than');
});

test('beyond loopback, the protocol needs a token whatever --no-auth says', async () => {
  await expect(
    startServer({ ...project, host: '0.0.0.0', noAuth: true, port: 0, pgPort: 0 }),
  ).rejects.toThrow('needs a password');
});
