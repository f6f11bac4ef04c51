// Opens the sample messages with the real decoder, and makes a sample of each event inside.
import { spellFieldPath } from '../../../compiler/spelling.ts';
import { connectSchemaOf, CONNECT_PAYLOAD } from '../../../decode/json/connect.ts';
import { isObject, JsonDocument, type JsonObject } from '../../../decode/json/document.ts';
import { attributeIn, CLOUD_EVENT_DATA } from '../../../decode/payload/cloud-events.ts';
import type { PayloadEvent } from '../../../decode/payload/event.ts';
import { PayloadOpener } from '../../../decode/payload/opener.ts';
import { typeNamesOf } from '../../../decode/type-names.ts';
import { ENVELOPE } from '../../../model/plan.ts';
import { orRejection, Rejection } from '../../../model/rejects.ts';
import { structFields, type Field } from '../../../model/types.ts';
import { loadingSchemas } from '../../../runtime/pipeline/step.ts';
import { fieldsAround, fieldsAtPath } from '../../../schemas/envelopes.ts';
import { sourceOf } from '../compile-draft.ts';
import type { Gathered, MessageSample, Sample } from '../inputs/gathered.ts';
import { topicClause } from '../source/clauses.ts';
import { SampleReader } from '../trial.ts';
import { connectFields } from './connect-fields.ts';

export const spellPayload = (path: string[]): string => (path.length > 0 ? spellFieldPath(path) : '$message');

/** The envelope without its payload, and without the schema that Kafka Connect sends. */
function around(json: JsonObject, [name, ...rest]: string[]): JsonObject {
  const hasSchema = connectSchemaOf(json) !== undefined;
  const entries = Object.entries(json).flatMap(([key, value]): [string, unknown][] => {
    if ((key === 'schema' && hasSchema) || (key === 'data_base64' && name === CLOUD_EVENT_DATA)) return [];
    if (key !== name) return [[key, value]];
    return rest.length > 0 && isObject(value) ? [[key, around(value, rest)]] : [];
  });
  return Object.fromEntries(entries);
}

export function isBinaryMode({ json, headers }: Sample, path: string[] | undefined): boolean {
  return (
    path?.join() === CLOUD_EVENT_DATA &&
    json.specversion === undefined &&
    headers.some(([name]) => name === 'ce_type')
  );
}

function envelopeOf(sample: MessageSample, path: string[]): JsonObject {
  if (!isBinaryMode(sample, path)) return around(sample.json, path);
  return Object.fromEntries(
    sample.headers.flatMap(([header, value]) => (attributeIn(header) ? [[attributeIn(header)!, value]] : [])),
  );
}

/** The types that came with the message: of the payload's fields, and of the envelope's. */
function declaredOf({ json, declared }: MessageSample, path: string[]): Field[] | undefined {
  const schema = connectSchemaOf(json);
  const whole: Field[] | undefined = schema
    ? [{ name: CONNECT_PAYLOAD, type: { kind: 'struct', fields: connectFields(schema) }, nullable: false }]
    : declared;
  if (!whole || path.length === 0) return undefined;
  const own = fieldsAtPath(whole, path).flatMap(({ type }) => structFields(type));
  return [
    ...own,
    { name: ENVELOPE, type: { kind: 'struct', fields: fieldsAround(whole, path) }, nullable: false },
  ];
}

function bodyOf(event: PayloadEvent | undefined): JsonObject | undefined {
  const json = event?.writer && orRejection(() => new JsonDocument(event.payload()).withEveryDigit());
  return isObject(json) && !(json instanceof Rejection) ? json : undefined;
}

/** A message that cannot be opened without the draft's types gives one sample, of which only the envelope is known. */
export async function openSamples(gathered: Gathered, path: string[], projectDir: string): Promise<Sample[]> {
  if (gathered.delimiter !== undefined) return gathered.samples.kept;
  const clauses = [...topicClause([], gathered), `PAYLOAD ${spellPayload(path)}`];
  const source = sourceOf(projectDir, 'probe.map', `SOURCE probe ${clauses.join(' ')}; EVENT Probe ();`);
  const opener = new PayloadOpener(source, typeNamesOf(source));
  const reader = new SampleReader(source, [], gathered.registrySchemas);
  const samples: Sample[] = [];
  for (const sample of gathered.samples.kept) {
    const { raw, from, name, headers, hasKey } = sample;
    const origin = { from, name, headers, hasKey };
    const opened = await loadingSchemas(gathered.registrySchemas, () =>
      orRejection(() => {
        const { message } = reader.at(raw);
        return opener.open(raw.file ? message.undumped()! : message);
      }),
    );
    const { events = [undefined], schemaIds = [] } = opened instanceof Rejection ? {} : opened;
    for (const id of schemaIds) gathered.schemaIds.set(id, raw.from);
    const envelope = path.length > 0 && { [ENVELOPE]: envelopeOf(sample, path) };
    const declared = declaredOf(sample, path);
    for (const event of events) {
      const body = bodyOf(event);
      const isOpaque =
        !body ||
        !event!.writer!.isJson ||
        schemaIds.length > 0 ||
        (sample.isDescribed === true && isBinaryMode(sample, path));
      samples.push({
        ...origin,
        format: 'json',
        json: { ...body, ...envelope },
        declared,
        isOpaque,
        isDescribed: false,
      });
    }
  }
  return samples;
}
