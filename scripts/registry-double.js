// A stand-in for Confluent's Schema Registry, which is not on Maven Central. It keeps schemas in memory,
// listens on loopback only and checks no compatibility.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

/** The first three digits of a code are its HTTP status. */
function refuse(code, message) {
  throw Object.assign(new Error(message), { errorCode: code });
}

/** JSON schemas that differ only in white space are the same schema. */
function guidOf({ schema, schemaType, references }) {
  if (typeof schema !== 'string') refuse(42201, 'Invalid schema');
  let text = schema;
  try {
    if (schemaType !== 'PROTOBUF') text = JSON.stringify(JSON.parse(schema));
  } catch {
    refuse(42201, 'Invalid schema');
  }
  const content = [schemaType ?? 'AVRO', text, (references ?? []).map((r) => [r.name, r.subject, r.version])];
  const hex = createHash('md5').update(JSON.stringify(content)).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function createSchemaStore() {
  const schemas = []; // A schema's id is its position from 1.
  const subjects = new Map(); // Each subject's ids, oldest version first.

  const idsOf = (subject) => subjects.get(subject) ?? refuse(40401, `Subject '${subject}' not found.`);
  const idOfGuid = (guid) => schemas.findIndex((schema) => schema.guid === guid) + 1;
  const byId = (id) => schemas[id - 1] ?? refuse(40403, 'Schema not found');

  function versionOf(subject, wanted) {
    const ids = idsOf(subject);
    const version = ['latest', '-1'].includes(String(wanted)) ? ids.length : Number(wanted);
    if (!Number.isInteger(version) || version < 1) refuse(42202, `Version '${wanted}' is not valid.`);
    const id = ids[version - 1] ?? refuse(40402, `Version ${version} not found.`);
    return { subject, version, id, ...byId(id) };
  }

  function lookUp(subject, body) {
    const version = idsOf(subject).indexOf(idOfGuid(guidOf(body))) + 1;
    return version ? versionOf(subject, version) : refuse(40403, 'Schema not found');
  }

  function register(subject, body) {
    const { schema, schemaType, references } = body;
    const guid = guidOf(body);
    for (const reference of references ?? []) {
      if (!subjects.get(reference.subject)?.at(reference.version > 0 ? reference.version - 1 : -1)) {
        refuse(42201, `Invalid schema: no version ${reference.version} of ${reference.subject}`);
      }
    }
    // The real registry leaves out what is empty or the default.
    const id =
      idOfGuid(guid) ||
      schemas.push({
        guid,
        schema,
        ...(schemaType && schemaType !== 'AVRO' && { schemaType }),
        ...(references?.length > 0 && { references }),
      });
    const ids = subjects.get(subject) ?? [];
    if (!ids.includes(id)) subjects.set(subject, [...ids, id]);
    return lookUp(subject, body);
  }

  function usesOf(id) {
    byId(id);
    return [...subjects]
      .map(([subject, ids]) => ({ subject, version: ids.indexOf(Number(id)) + 1 }))
      .filter(({ version }) => version > 0);
  }

  const routes = [
    ['GET /schemas/ids/*', byId],
    ['GET /schemas/ids/*/subjects', (id) => usesOf(id).map(({ subject }) => subject)],
    ['GET /schemas/ids/*/versions', usesOf],
    ['GET /schemas/guids/*', (guid) => byId(idOfGuid(guid))],
    ['GET /subjects', () => [...subjects.keys()].sort()],
    ['GET /subjects/*/versions', (subject) => idsOf(subject).map((_, index) => index + 1)],
    ['GET /subjects/*/versions/*', versionOf],
    ['POST /subjects/*/versions', register],
    ['POST /subjects/*', lookUp],
  ];
  return { register, routes };
}

function page(list, query) {
  const offset = Number(query.get('offset') ?? 0);
  const limit = Number(query.get('limit'));
  return list.slice(offset, limit > 0 ? offset + limit : undefined);
}

async function answer(routes, request, url) {
  for (const [route, handle] of routes) {
    const match = new RegExp(`^${route.replaceAll('*', '([^/]+)')}$`).exec(
      `${request.method} ${url.pathname}`,
    );
    if (!match) continue;
    const body = request.method === 'POST' ? [await json(request)] : [];
    const result = handle(...match.slice(1).map(decodeURIComponent), ...body);
    return Array.isArray(result) ? page(result, url.searchParams) : result;
  }
  refuse(404, 'HTTP 404 Not Found');
}

/** Starts an empty registry, on a free port unless one is given. */
export async function startRegistryDouble({ port = 0 } = {}) {
  const store = createSchemaStore();
  const requests = [];
  const failures = new Map();

  const server = createServer(async (request, response) => {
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
    try {
      return send(200, await answer(store.routes, request, url));
    } catch (error) {
      const code = error.errorCode ?? 400;
      return send(Number(String(code).slice(0, 3)), { error_code: code, message: error.message });
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far, as `{ method, path, query, headers }`. */
    requests,
    /** Registers schema text or a JSON schema, and gives `{ id, guid, subject, version }`. */
    register: (subject, schema, { schemaType, references } = {}) =>
      store.register(subject, {
        schema: typeof schema === 'string' ? schema : JSON.stringify(schema),
        schemaType,
        references,
      }),
    /**
     * The next requests for `path` get these answers in turn, in place of any scripted before. Each is an
     * HTTP status, `{ status, headers, body }`, or 'drop' to close the connection.
     */
    fail: (path, ...answers) => void failures.set(path, answers),
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
