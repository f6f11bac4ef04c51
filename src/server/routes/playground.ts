import type { FastifyInstance } from 'fastify';
import { messageOf } from '../../model/errors.ts';
import { runTask, type ServerContext } from '../context.ts';
import { invalidRequest } from '../problems.ts';
import { textOfBody } from '../query-body.ts';
import type { Upstream } from './operations.ts';
import type { Trial } from '../tasks/playground.ts';

const BODY_HELP = 'send {"maps": {"mappings/a.map": "…"}, "event": {"value": "…", "type": "…"}}';
const EVENT_TEXTS = ['value', 'source', 'type', 'key', 'keyEncoding', 'topic'];
const KEY_ENCODINGS: unknown[] = [undefined, 'json', 'text', 'base64'];

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const isRecordOfStrings = (value: unknown): boolean =>
  isRecord(value) && Object.values(value).every((text) => typeof text === 'string');

const isRejectAddress = (value: unknown): boolean =>
  isRecord(value) &&
  [value.table, value.source, value.rejectedAt].every((text) => typeof text === 'string') &&
  [value.partition, value.offset].every(Number.isSafeInteger);

function trialFrom(text: string): Trial {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    throw invalidRequest(`the body is not valid JSON: ${messageOf(error)}`, BODY_HELP);
  }
  if (!isRecord(body)) throw invalidRequest('the body is not a JSON object', BODY_HELP);
  const { maps = {}, event, reject, ...others } = body;
  const { headers = {}, ...texts } = isRecord(event) ? event : {};
  const other = Object.keys(others)[0] ?? Object.keys(texts).find((name) => !EVENT_TEXTS.includes(name));
  if (other !== undefined) throw invalidRequest(`the body has the unknown member "${other}"`, BODY_HELP);
  if (!isRecordOfStrings(maps)) throw invalidRequest('"maps" must be an object of texts, by path', BODY_HELP);
  if (event !== undefined && !('value' in texts && isRecordOfStrings(texts) && isRecordOfStrings(headers))) {
    throw invalidRequest('"event" needs "value", its JSON in a string, and can hold only strings', BODY_HELP);
  }
  if (!KEY_ENCODINGS.includes(texts.keyEncoding))
    throw invalidRequest('"keyEncoding" must be json, text or base64', BODY_HELP);
  if (reject !== undefined && (event !== undefined || !isRejectAddress(reject)))
    throw invalidRequest(
      '"reject" stands in place of "event", and needs the table and a sample\'s source, partition, offset and rejectedAt',
    );
  return { maps, event, reject } as Trial;
}

export function addPlaygroundRoutes(
  app: FastifyInstance,
  context: ServerContext,
  { registry, registryAccess }: Upstream,
): void {
  const { projectDir, warehouse, limits } = context;

  app.get('/v1/mappings', (_request, reply) => runTask(context, reply, 'mappings', projectDir));

  app.post<{ Body: Buffer | undefined }>('/v1/playground', async (request, reply) => {
    const trial = trialFrom(textOfBody(request.body));
    const json = await runTask(context, reply, 'tryMappings', {
      projectDir,
      warehouse,
      registry,
      registryAccess,
      ...trial,
      ...limits.document,
    });
    return reply.type('application/json; charset=utf-8').send(`${json}\n`);
  });

  app.post<{ Body: Buffer | undefined }>('/v1/playground/diff', (request, reply) => {
    const { maps, event, reject } = trialFrom(textOfBody(request.body));
    if (event ?? reject)
      throw invalidRequest(
        `the body has the unknown member "${event ? 'event' : 'reject'}"`,
        'send {"maps": {"mappings/a.map": "…"}}',
      );
    return runTask(context, reply, 'tryStored', { projectDir, warehouse, maps });
  });
}
