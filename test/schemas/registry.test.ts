import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { registryAddress, registryClient } from '../../src/schemas/registry/client.ts';

test.each([
  ['100%', '100%'],
  ['a%2Fb%zz', 'a/b%zz'],
  ['p@ss:é', 'p@ss:é'],
])('the password written %s is sent as %s', async (written, sent) => {
  const server = createServer((request, response) =>
    response.end(JSON.stringify({ schema: request.headers.authorization })),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://user:${written}@127.0.0.1:${server.address().port}`;
  const { schema } = await registryClient({ url, warn() {}, signal: new AbortController().signal }).byId(1);
  expect(schema).toBe(`Basic ${Buffer.from(`user:${sent}`).toString('base64')}`);
});

test.each(['12/ab', 'ab/cd', 'a#b', 'a?b'])('the password %s is refused with its cause', (password) => {
  expect(() => registryAddress(`http://user:${password}@127.0.0.1:8081`)).toThrow(/password.*holds/);
});
