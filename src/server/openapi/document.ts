// Builds the OpenAPI document that /openapi.json serves.
import { MEDIA_TYPES } from '../results.ts';
import { MAX_SAMPLES } from '../routes/operations.ts';
import type { SavedQueryDescription } from '../routes/queries.ts';
import { DEFAULT_ROW_LIMIT } from '../routes/tables.ts';
import { OPERATORS } from '../row-filters.ts';
import { COUNT, listOf, object, oneOf, ref, SCHEMAS, text, TEXTS, type Schema } from './schemas.ts';

/** The schemas for the types of saved queries' parameters. Any other type is a string. */
const PARAMETER_SCHEMAS: [RegExp, Schema][] = [
  [/^BOOL/, { type: 'boolean' }],
  [/^INT(EGER)?$/, { type: 'integer', format: 'int32' }],
  [/^BIGINT/, { type: 'integer', format: 'int64' }],
  [/^(FLOAT|DOUBLE|DECIMAL)/, { type: 'number' }],
  [/^DATE/, { type: 'string', format: 'date' }],
  [/^TIMESTAMP/, { type: 'string', format: 'date-time' }],
  [/^UUID/, { type: 'string', format: 'uuid' }],
];

const json = (schema: Schema): object => ({ 'application/json': { schema } });
const queryParameter = (name: string, description: string | undefined, schema = text()): object => ({
  name,
  in: 'query',
  description,
  schema,
});
/** Stands for the options whose names the document cannot list. */
const freeFormParameters = (name: string, description: string): object => ({
  ...queryParameter(name, description, TEXTS),
  style: 'form',
  explode: true,
});

const NAME = { name: 'name', in: 'path', required: true, schema: text() };
const FORMAT_NAME = oneOf(...Object.keys(MEDIA_TYPES));
const FORMAT = queryParameter('_format', 'Comes before the Accept header', FORMAT_NAME);
const RESULT_OPTIONS = [FORMAT, queryParameter('_limit', 'The most rows of a JSON result', COUNT)];
const RESULT = {
  ...json(ref('Result')),
  [MEDIA_TYPES.csv]: { schema: text() },
  [MEDIA_TYPES.ndjson]: { schema: text() },
  [MEDIA_TYPES.parquet]: { schema: { type: 'string', format: 'binary' } },
};
const QUERY_LIST = json(object({ queries: listOf(ref('SavedQuery')) }));
const TABLE_LIST = json(
  object({
    tables: listOf({ anyOf: [ref('Table'), ref('UnreadableTable')] }),
    isReader: { type: 'boolean' },
  }),
);
const COMMENT: Schema = { type: ['string', 'null'] };
const VIEW_COLUMN = object({ name: text(), type: text(), nullable: { type: 'boolean' }, comment: COMMENT });
const VIEW_LIST = json(
  object({ views: listOf(object({ name: text(), comment: COMMENT, columns: listOf(VIEW_COLUMN) })) }),
);
const REJECTS = json(ref('Rejects'));
const PROBE = json(object({ status: text() }));

const PROBLEM = {
  description: 'An error',
  content: { 'application/problem+json': { schema: ref('Problem') } },
};

function pathItem(method: 'get' | 'post') {
  return (operationId: string, summary: string, content: object, more: object = {}): object => {
    const responses = { 200: { description: 'OK', content }, default: PROBLEM };
    return { [method]: { operationId, summary, ...more, responses } };
  };
}

const get = pathItem('get');
const post = pathItem('post');

const PATHS = {
  '/v1/query': post('query', 'Runs one read-only SQL statement', RESULT, {
    parameters: RESULT_OPTIONS,
    requestBody: {
      required: true,
      content: { ...json(ref('Query')), 'text/plain': { schema: text('SQL') } },
    },
  }),
  '/v1/queries': get('listQueries', 'Lists the saved queries', QUERY_LIST),
  '/v1/queries/{name}': get('runQuery', 'Runs a saved query', RESULT, {
    parameters: [NAME, ...RESULT_OPTIONS, freeFormParameters('params', 'Its parameters')],
  }),
  '/v1/views': get('listViews', 'Lists the saved queries that can be read as views', VIEW_LIST),
  '/v1/tables': get('listTables', 'Lists the tables', TABLE_LIST),
  '/v1/tables/{name}': get('getTable', 'Describes a table, with its lineage', json(ref('Table')), {
    parameters: [NAME],
  }),
  '/v1/tables/{name}/rows': get('getRows', 'Filters a table without SQL', RESULT, {
    parameters: [
      NAME,
      FORMAT,
      queryParameter('_columns', 'Columns or block.fields, with commas between them'),
      queryParameter('_sort', 'The same, each with a leading - for descending order'),
      queryParameter('_limit', `The most rows: by default ${DEFAULT_ROW_LIMIT} as JSON, and else all`, COUNT),
      queryParameter('_skip', 'Rows to leave out first', COUNT),
      freeFormParameters(
        'filters',
        `column=value, or column__op=value where op is one of ${OPERATORS.join(', ')}`,
      ),
    ],
  }),
  '/v1/tables/{name}/rejects': get('getRejects', 'Groups the open rejects, with decoded samples', REJECTS, {
    parameters: [
      NAME,
      queryParameter('reason', 'Only this reason'),
      queryParameter('type', 'Only this event type'),
      queryParameter('samples', 'For each group', { ...COUNT, maximum: MAX_SAMPLES }),
    ],
  }),
  '/v1/status': get('getStatus', "Gives each table's lag and counts", json(ref('Status'))),
  '/v1/mappings': get('getMappings', 'Gives the map files, and an event of each type', json(ref('Mappings'))),
  '/v1/playground': post(
    'tryMappings',
    'Checks edited mappings and maps one event. Nothing is stored.',
    json(ref('TrialResult')),
    { requestBody: { required: true, content: json(ref('Trial')) } },
  ),
  '/v1/playground/diff': post(
    'tryStored',
    'Counts what edited mappings change in the newest stored messages. Nothing is stored.',
    json(ref('StoredTrialResult')),
    { requestBody: { required: true, content: json(ref('StoredTrial')) } },
  ),
  '/healthz': get('health', 'The server is up', PROBE, { security: [] }),
  '/readyz': get('readiness', 'The warehouse can be read', PROBE, { security: [] }),
  '/metrics': get('metrics', 'Metrics for Prometheus', { 'text/plain': { schema: text() } }),
  '/openapi.json': get('openApi', 'This document', json({ type: 'object' })),
  '/': get('workbench', 'The workbench', { 'text/html': { schema: text() } }, { security: [] }),
};

/** Each saved query is an operation of its own, so that a generated client has its parameters' types. */
export function openApiDocument(saved: SavedQueryDescription[], needsToken: boolean): object {
  const savedPaths = saved.flatMap(({ name, url, description, params }): [string, object][] => {
    if (!params) return [];
    const parameters = params.map((param) => {
      const schema = PARAMETER_SCHEMAS.find(([pattern]) => pattern.test(param.type))?.[1];
      const notes = [param.description, !param.required && `By default ${param.default ?? 'NULL'}`];
      return {
        ...queryParameter(param.name, notes.filter(Boolean).join('. ') || undefined, schema),
        required: param.required,
      };
    });
    const more = { parameters: [...parameters, ...RESULT_OPTIONS] };
    return [[url, get(`saved_${name}`, description || name, RESULT, more)]];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'eventfold', version: '1', description: 'Read-only SQL over the tables of one project' },
    ...(needsToken && { security: [{ token: [] }] }),
    paths: { ...PATHS, ...Object.fromEntries(savedPaths) },
    components: { schemas: SCHEMAS, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
