// A stand-in for Confluent's Schema Registry, which is not on Maven Central. It keeps schemas in memory,
// listens on loopback only and checks compatibility for Avro alone.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { createSchemaStore, refuse } from './store.js';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

function page(list, query, maxPage) {
  const offset = Number(query.get('offset') ?? 0);
  const limit = Number(query.get('limit'));
  return list.slice(offset, offset + Math.min(limit > 0 ? limit : Infinity, maxPage));
}

async function answer(routes, request, url, maxPage) {
  for (const [route, handle] of routes) {
    const match = new RegExp(`^${route.replaceAll('*', '([^/]+)')}$`).exec(
      `${request.method} ${url.pathname}`,
    );
    if (!match) continue;
    const input = ['GET', 'DELETE'].includes(request.method) ? url.searchParams : await json(request);
    const result = handle(...match.slice(1).map(decodeURIComponent), input);
    return Array.isArray(result) ? page(result, url.searchParams, maxPage) : result;
  }
  refuse(404, 'HTTP 404 Not Found');
}

/**
 * Starts an empty registry, on a free port unless one is given. `authorization` is the header that it demands,
 * `tls` the options of an HTTPS server, and `maxPage` the most items that it lists at once.
 */
export async function startRegistryDouble({ port = 0, authorization, tls, maxPage = Infinity } = {}) {
  const store = createSchemaStore();
  const requests = [];
  const failures = new Map();

  const server = (tls ? createTlsServer : createServer)(tls ?? {}, async (request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    requests.push({
      method: request.method,
      path: url.pathname,
      query: url.search,
      headers: request.headers,
    });
    const send = (status, body, headers) =>
      response
        .writeHead(status, { 'content-type': MEDIA_TYPE, ...headers })
        .end(typeof body === 'string' ? body : JSON.stringify(body));

    const failure = failures.get(url.pathname)?.shift();
    if (failure === 'drop') return request.socket.destroy();
    if (typeof failure === 'number')
      return send(failure, { error_code: failure, message: 'Scripted failure' });
    if (failure) return send(failure.status, failure.body ?? '', failure.headers);
    if (authorization && request.headers.authorization !== authorization)
      return send(401, { error_code: 401, message: 'Unauthorized' });
    try {
      return send(200, await answer(store.routes, request, url, maxPage));
    } catch (error) {
      const code = error.errorCode ?? 400;
      return send(Number(String(code).slice(0, 3)), { error_code: code, message: error.message });
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    /** Every request so far, as `{ method, path, query, headers }`. */
    requests,
    /** Registers schema text or a JSON schema, compatible or not, and gives `{ id, guid, subject, version }`. */
    register: (subject, schema, { schemaType, references } = {}) =>
      store.register(subject, {
        schema: typeof schema === 'string' ? schema : JSON.stringify(schema),
        schemaType,
        references,
      }),
    setLevel: (subject, compatibility) => void store.setLevel(subject, { compatibility }),
    /**
     * The next requests for `path` get these answers in turn, in place of any scripted before. Each is an
     * HTTP status, `{ status, headers, body }`, or 'drop' to close the connection.
     */
    fail: (path, ...answers) => void failures.set(path, answers),
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
