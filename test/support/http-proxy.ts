import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from './loopback.ts';

export interface Exchange {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Buffer;
}

type Answer = { status: number; headers?: object; body?: string | Buffer };

/** A loopback proxy. `around` gives the answer to each request, or undefined to cut the connection. */
export async function proxyTo(
  target: string,
  around: (
    asked: Exchange,
    forward: () => Promise<Answer>,
  ) => Promise<Answer | undefined> | Answer | undefined,
) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const asked = { method, url, headers, body: await buffer(incoming) } as Exchange;
    async function forward() {
      const sent = request(target + asked.url, { method, headers: asked.headers }).end(asked.body);
      const [reply] = await once(sent, 'response');
      return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
    }
    const answer = await around(asked, forward);
    if (answer) outgoing.writeHead(answer.status, { ...answer.headers }).end(answer.body);
    else outgoing.destroy();
  });
  return `http://${await listenOnLoopback(server)}`;
}
