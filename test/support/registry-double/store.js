// The registry's schemas, subjects and levels, and the routes over them.
import { createHash } from 'node:crypto';
import { avroTypeOf, incompatibilities, LEVELS } from './compatibility.js';
import { protoText } from './proto-text.js';

/** The first three digits of a code are its HTTP status. */
export function refuse(code, message) {
  throw Object.assign(new Error(message), { errorCode: code });
}

/** JSON schemas that differ only in white space are the same schema. */
function guidOf({ schema, schemaType, references }) {
  if (typeof schema !== 'string') refuse(42201, 'Invalid schema');
  let text;
  try {
    text = schemaType === 'PROTOBUF' ? protoText(schema) : JSON.stringify(JSON.parse(schema));
  } catch {
    refuse(42201, 'Invalid schema');
  }
  const content = [schemaType ?? 'AVRO', text, (references ?? []).map((r) => [r.name, r.subject, r.version])];
  const hex = createHash('md5').update(JSON.stringify(content)).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function createSchemaStore() {
  const schemas = []; // A schema's id is its position from 1.
  const subjects = new Map(); // Each subject's ids, oldest version first.
  const levels = new Map([[undefined, 'BACKWARD']]); // By subject, and for all the others.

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
        schema: schemaType === 'PROTOBUF' ? protoText(schema) : schema,
        ...(schemaType && schemaType !== 'AVRO' && { schemaType }),
        ...(references?.length > 0 && { references }),
      });
    const ids = subjects.get(subject) ?? [];
    if (!ids.includes(id)) subjects.set(subject, [...ids, id]);
    return lookUp(subject, body);
  }

  const isAvro = ({ schemaType }) => (schemaType ?? 'AVRO') === 'AVRO';
  const textsOf = ({ schema, references }) => [
    ...new Set((references ?? []).flatMap(({ subject, version }) => textsOf(versionOf(subject, version)))),
    schema,
  ];

  function problemsWith(subject, body, ids = subjects.get(subject) ?? []) {
    const level = levels.get(subject) ?? levels.get(undefined);
    if (ids.length === 0 || level === 'NONE' || !isAvro(body)) return [];
    try {
      const [candidate, ...earlier] = [body, ...ids.map(byId)].map((each) => avroTypeOf(textsOf(each)));
      return incompatibilities(level, candidate, earlier);
    } catch (error) {
      return refuse(42201, `Invalid schema: ${error.message}`);
    }
  }

  function registerIfCompatible(subject, body) {
    const isNew = !subjects.get(subject)?.includes(idOfGuid(guidOf(body)));
    const problems = isNew ? problemsWith(subject, body) : [];
    if (problems.length === 0) return register(subject, body);
    return refuse(
      40901,
      `Schema being registered is incompatible with an earlier schema: ${problems.join('; ')}`,
    );
  }

  const verdict = (messages) => ({ is_compatible: messages.length === 0, messages });

  /** As the real one does, it passes anything against the latest version of a subject that is not there. */
  function checkAgainst(subject, version, body) {
    const ids = version === 'latest' && !subjects.has(subject) ? [] : [versionOf(subject, version).id];
    return verdict(problemsWith(subject, body, ids));
  }

  function levelOf(subject, query) {
    const fallback = query.get('defaultToGlobal') === 'true' ? levels.get(undefined) : undefined;
    return {
      compatibilityLevel: levels.get(subject) ?? fallback ?? refuse(40408, 'Subject has no level of its own'),
    };
  }

  function setLevel(subject, { compatibility }) {
    if (!LEVELS.includes(compatibility)) refuse(42203, 'Invalid compatibility level');
    levels.set(subject, compatibility);
    return { compatibility };
  }

  function unsetLevel(subject, query) {
    const before = levelOf(subject, query);
    levels.delete(subject);
    return before;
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
    [
      'GET /subjects',
      (query) =>
        [...subjects.keys()].filter((name) => name.startsWith(query.get('subjectPrefix') ?? '')).sort(),
    ],
    ['GET /subjects/*/versions', (subject) => idsOf(subject).map((_, index) => index + 1)],
    ['GET /subjects/*/versions/*', versionOf],
    ['POST /subjects/*/versions', registerIfCompatible],
    ['POST /subjects/*', lookUp],
    ['POST /compatibility/subjects/*/versions', (subject, body) => verdict(problemsWith(subject, body))],
    ['POST /compatibility/subjects/*/versions/*', checkAgainst],
    ['GET /config', (query) => levelOf(undefined, query)],
    ['GET /config/*', levelOf],
    ['PUT /config', (body) => setLevel(undefined, body)],
    ['PUT /config/*', setLevel],
    ['DELETE /config/*', unsetLevel],
  ];
  return { register, setLevel, routes };
}
