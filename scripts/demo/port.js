import { once } from 'node:events';
import { createServer } from 'node:net';

export const DEFAULT_PORT = 8080;

/** The port that was asked for if it is free; when none was, the usual one or else any. */
export async function choosePort(wanted, usual = DEFAULT_PORT) {
  try {
    return await tryPort(wanted ?? usual);
  } catch (cause) {
    const why = cause.code === 'EADDRINUSE' ? 'is already in use' : `cannot be opened (${cause.code})`;
    if (wanted !== undefined) throw new Error(`port ${wanted} ${why}: choose another with --port`, { cause });
    const port = await tryPort(0);
    console.error(`Port ${usual} ${why}, so the table is served on ${port}.`);
    return port;
  }
}

async function tryPort(wanted) {
  const server = createServer().listen(wanted, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
