// Takes a topic's message as a sample, whether it comes from Kafka or from a dump, and recognises delimited text.
import { isUtf8 } from 'node:buffer';
import { bufferOf } from '../../../base/buffer.ts';
import { counted } from '../../../base/wording.ts';
import { rowsOf } from '../../../decode/delimited.ts';
import type { SingleMessage } from '../../../model/message.ts';
import { orRejection, Rejection } from '../../../model/rejects.ts';
import { copyOf, textHeaders, type Gathered, type RawSample, type SampleOrigin } from './gathered.ts';

const DELIMITERS = ['\t', '|', ';', ','];
const MAX_TEXTS = 20_000;
/** The share of messages that must have a delimiter. */
const MIN_COVERAGE = 0.9;

export function originOf(
  topic: string,
  { key, headers }: Pick<SingleMessage, 'key' | 'headers'>,
): SampleOrigin {
  return { from: topic, name: topic, format: 'json', headers: textHeaders(headers), hasKey: key() !== null };
}

/** For a message that names no schema. */
export function addPlainMessage(
  { samples, texts }: Gathered,
  topic: string,
  message: SingleMessage,
  raw: RawSample,
): void {
  const origin = originOf(topic, message);
  const text = bufferOf(message.value)
    .toString()
    .replace(/^\uFEFF/, '');
  if (samples.add(text, origin, raw) || !isUtf8(message.value) || /^\s*[{[]/.test(text)) return;
  if (texts.length < MAX_TEXTS) texts.push({ origin, text, raw: copyOf(raw) });
}

/** If there is nothing but text, and one delimiter is in nearly all of it, makes a sample of each line. */
export function addDelimited(gathered: Gathered): void {
  const { samples, texts, notes } = gathered;
  if (samples.count > 0 || texts.length === 0) return;
  const rowsBy = (delimiter: string): string[][][] =>
    texts
      .map(({ text }) => orRejection(() => rowsOf(text, delimiter)))
      .map((rows) => (rows instanceof Rejection ? [] : rows));
  const delimiter = DELIMITERS.find(
    (each) => rowsBy(each).filter(([row]) => row && row.length > 1).length >= texts.length * MIN_COVERAGE,
  );
  if (delimiter === undefined) return;
  const unread = samples.unreadable!.count - texts.length;
  samples.unreadable = undefined;
  gathered.delimiter = delimiter;
  const eventOf = (cells: string[]): object =>
    Object.fromEntries(cells.map((cell, i) => [`column${i + 1}`, cell || null]));
  for (const [i, rows] of rowsBy(delimiter).entries()) {
    const json = rows.length === 1 ? eventOf(rows[0]!) : rows.map(eventOf);
    samples.add(JSON.stringify(json), { ...texts[i]!.origin, format: 'csv' }, texts[i]!.raw);
  }
  if (unread > 0) notes.push(`Passed over ${counted(unread, 'further message')}.`);
  notes.push(
    'Delimited text has no names, so the fields are column1, column2 and so on. Rename them, and keep their order.',
  );
}
