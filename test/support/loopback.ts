import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Opens a TCP or HTTP server on a free port of loopback until the test ends, and gives its host:port. */
export async function listenOnLoopback(server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections?.());
  return `127.0.0.1:${server.address().port}`;
}
