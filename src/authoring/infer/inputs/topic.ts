// Samples a live topic: the schemas that its framed messages name, and the plain messages themselves.
import { sum } from '../../../base/collections.ts';
import { spellingHelp } from '../../../base/nearest-name.ts';
import { counted } from '../../../base/wording.ts';
import { schemaIdOf, unframe } from '../../../decode/unframe.ts';
import { UserError } from '../../../model/errors.ts';
import type { MessageCursor } from '../../../model/message.ts';
import { orRejection, Rejection } from '../../../model/rejects.ts';
import { loadingSchemas } from '../../../runtime/pipeline/step.ts';
import type { RegistryClient } from '../../../schemas/registry/api.ts';
import { type SchemaId, partsOfId } from '../../../schemas/registry/ids.ts';
import { filesOf } from '../../../schemas/registry/schema-files.ts';
import { SchemaError } from '../../../schemas/schema-error.ts';
import {
  connectKafka,
  type KafkaClient,
  logsOf,
  readRange,
  streamsOf,
} from '../../../sources/kafka/client.ts';
import type { Gathered, InferOptions, TopicAccess } from './gathered.ts';
import { addPlainMessage, originOf } from './messages.ts';

const MAX_SCHEMAS = 5000;
/** A schema gives the types, so its messages only have to show units, and what a payload holds. */
const MAX_OF_ONE_SCHEMA = 10_000;

/** Reads both ends of each partition, to meet old versions as well as new. Returns whether it read everything. */
async function readTopic(
  kafka: KafkaClient,
  name: string,
  maxEvents: number,
  visit: (message: MessageCursor) => Promise<void>,
): Promise<boolean> {
  const [topic] = await kafka.topics([name]);
  if (!topic) {
    const names = (await kafka.topics()).map((each) => each.name);
    throw new UserError(`the topic ${name} does not exist`, spellingHelp(name, names));
  }
  const logs = await logsOf(kafka, streamsOf(topic));
  const isWhole = sum(logs, ({ start, end }) => end - start) <= maxEvents;
  const atEachEnd = isWhole ? Infinity : Math.ceil(maxEvents / logs.length / 2);
  for (const { stream, start, end } of logs) {
    const middle = Math.min(end, start + atEachEnd);
    const lastFrom = Math.max(middle, end - atEachEnd);
    for await (const message of readRange(kafka, stream, start, middle)) await visit(message);
    for await (const message of readRange(kafka, stream, lastFrom, end)) await visit(message);
  }
  return isWhole;
}

const numberOf = (id: SchemaId): number => Number(partsOfId(id).value);

export async function pullSchemas(registry: RegistryClient | undefined, gathered: Gathered): Promise<void> {
  const ids = gathered.schemaIds;
  if (ids.size === 0 || (!registry && gathered.schemaPaths.length > 0)) return;
  if (!registry)
    throw new UserError(
      'the messages name schemas in a registry',
      'add --registry URL, or give the schema files',
    );
  // A later schema has a higher id, and its references replace those of earlier ones.
  for (const id of [...ids.keys()].sort((a, b) => numberOf(a) - numberOf(b) || 0)) {
    const stem = `schema-${String(id).replace(':', '-')}`;
    try {
      const root = await registry.byId(id);
      if (!root) throw new SchemaError('the registry does not have it');
      const files = await filesOf(registry, root, stem);
      // A JSON Schema with no title is named after its file, and is a version of the topic's one schema.
      if (files[0]!.path === `${stem}.json`)
        files[0]!.path = `${ids.get(id)}.v${Number(id) || gathered.schemaTexts.size}.json`;
      for (const { path, text } of files) gathered.schemaTexts.set(path, text);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      gathered.notes.push(`Passed over the messages of schema ${id}: ${error.message}.`);
    }
  }
}

/** Reads the topics without joining a consumer group or committing an offset. */
export async function gatherTopics(
  options: InferOptions,
  access: TopicAccess,
  gathered: Gathered,
): Promise<void> {
  const { topics, maxEvents } = options;
  const { schemaIds, registrySchemas: schemas, samples } = gathered;
  const studied = new Map<SchemaId, number>();
  const visit = async (topic: string, cursor: MessageCursor): Promise<void> => {
    const { bytes, valueStart: start, valueEnd: end, offset, timestampMs } = cursor;
    if (start < 0) return;
    const raw = {
      from: topic,
      value: bytes.subarray(start, end),
      key: cursor.key(),
      headers: cursor.headers(),
    };
    const message = { ...raw, key: () => raw.key, offset, timestampMs };
    const id = orRejection(() => schemaIdOf(cursor));
    if (id === undefined || id instanceof Rejection) return addPlainMessage(gathered, topic, message, raw);
    if (schemaIds.size >= MAX_SCHEMAS && !schemaIds.has(id)) return;
    schemaIds.set(id, topic);
    const count = studied.get(id) ?? 0;
    if (!access.registry || count >= MAX_OF_ONE_SCHEMA) return;
    studied.set(id, count + 1);
    const body = { bytes, start, end };
    const json = await loadingSchemas(schemas, () =>
      orRejection(() => unframe(body, cursor, 'value', schemas)!.asJson(body)),
    );
    // A message that its schema does not fit is kept too, so that the trial shows it.
    if (json instanceof Rejection && json.reason === 'unknown_schema') return;
    samples.add(
      typeof json === 'string' && json.startsWith('{') ? json : '{}',
      { ...originOf(topic, message), isDescribed: true },
      raw,
    );
  };
  const kafka = await connectKafka(access);
  try {
    for (const topic of topics) {
      if (await readTopic(kafka, topic, maxEvents, (message) => visit(topic, message))) continue;
      gathered.notes.push(
        `Only ${counted(maxEvents, 'message')} of ${topic} were read, so a rare type may be missing; --max-events reads more.`,
      );
    }
  } finally {
    await kafka.close();
  }
}
