// Converts the playground's event between the form, a stored reject and the request to the server.
import { parse, stringify } from 'lossless-json';
import { tryParseJson } from '../../base/json.ts';
import type { RejectGroup, RejectSample } from '../../runtime/rejects/rejects.ts';
import type { RejectAddress } from '../../runtime/rejects/stored-rejects.ts';
import type { TrialEvent } from '../../server/tasks/playground.ts';

/** The event as the form and a link hold it. An empty field is not sent. */
export type EventFields = typeof NO_EVENT;

export const NO_EVENT = {
  value: '',
  source: '',
  type: '',
  topic: '',
  key: '',
  keyEncoding: 'json',
  /** One `name: value` on each line. */
  headers: '',
  /** A RejectAddress as JSON, for as long as the other fields only show that reject. */
  reject: '',
};

/** Text that is not JSON stays as it is. */
export function prettyJson(text: string): string {
  try {
    return stringify(parse(text), undefined, 2)!;
  } catch {
    return text;
  }
}

export function placeOf({ kind, source, partition, offset }: RejectSample): string {
  return kind === 'file'
    ? `${source}, record ${offset + 1}`
    : `${source}, partition ${partition}, offset ${offset}`;
}

export const rejectOf = ({ reject }: EventFields): RejectAddress | undefined =>
  tryParseJson(reject) as RejectAddress | undefined;

export function eventOfReject(table: string, { type }: RejectGroup, sample: RejectSample): EventFields {
  const { kind, source, partition, offset, rejectedAt, value, key, headers, reading } = sample;
  return {
    ...NO_EVENT,
    reject: JSON.stringify({ table, source, partition, offset, rejectedAt }),
    source: reading ? (JSON.parse(reading) as { source: string }).source : '',
    value: prettyJson(value?.text ?? ''),
    // A text message names its own type, as it did when it was rejected. A binary message's type came from its schema.
    type: (value?.encoding === 'decoded' && type) || '',
    topic: kind === 'partition' ? source : '',
    key: key?.text ?? '',
    keyEncoding: !key || key.encoding === 'decoded' ? 'json' : key.encoding,
    // This header makes the playground read a file's record as `replay` does.
    headers: reading
      ? `eventfold.file: ${reading}`
      : headers.map((header) => `${header.key}: ${header.value?.text ?? ''}`).join('\n'),
  };
}

export function trialEventOf(fields: EventFields): TrialEvent | undefined {
  const { value, source, type, topic, key, headers } = fields;
  const keyEncoding = fields.keyEncoding as TrialEvent['keyEncoding'];
  if (value.trim() === '') return undefined;
  const pairs = [...headers.matchAll(/^([^:\n]+): ?(.*)$/gm)].map(
    ([, name, text]) => [name!.trim(), text!] as const,
  );
  return {
    value,
    ...(source && { source }),
    ...(type && { type }),
    ...(topic && { topic }),
    ...(key && { key, keyEncoding }),
    headers: Object.fromEntries(pairs),
  };
}
