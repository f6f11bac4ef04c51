import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import Negotiator from 'negotiator';
import { messageOf } from '../model/errors.ts';
import { QueryError } from '../query/errors.ts';
import { mebibytes, type ResultLimits, type ServerLimits } from '../query/limits.ts';
import type { QueryPool } from '../query/pool.ts';
import type { Statement } from '../query/protocol.ts';
import { csvFormat, ndjsonFormat, type Format } from '../query/results/formats.ts';
import { RequestError } from './problems.ts';

const MEDIA_TYPES = { json: 'application/json', csv: 'text/csv', ndjson: 'application/x-ndjson' };

export type FormatName = keyof typeof MEDIA_TYPES;

const FORMAT_NAMES = Object.keys(MEDIA_TYPES) as FormatName[];

/** A stream starts only once it has this much, so a small result that fails still gets its error. */
const HELD_CHARACTERS = 64 * 1024;

/** `?_format=` comes before Accept. A client that accepts none of the three gets JSON. */
export function chooseFormat(named: string | null, accept: string | undefined): FormatName {
  if (named === null) {
    const preferred = new Negotiator({ headers: { accept } }).mediaType(Object.values(MEDIA_TYPES));
    return FORMAT_NAMES.find((name) => MEDIA_TYPES[name] === preferred) ?? 'json';
  }
  const format = FORMAT_NAMES.find((name) => name === named);
  if (format) return format;
  throw new RequestError(
    400,
    'invalid-request',
    `there is no format ${named}`,
    `use ${FORMAT_NAMES.join(', ')}`,
  );
}

export interface Engine {
  pool: QueryPool;
  limits: ServerLimits;
}

/** Runs the statement for as long as its client stays. */
export async function sendResult(
  reply: FastifyReply,
  { pool, limits }: Engine,
  statement: Statement,
  format: FormatName,
): Promise<FastifyReply> {
  const departure = new AbortController();
  reply.raw.on('close', () => departure.abort());
  if (reply.request.socket.destroyed) departure.abort();
  const run = { reply, pool, statement, signal: departure.signal };
  reply.type(`${MEDIA_TYPES[format]}; charset=utf-8`).header('vary', 'accept');
  if (format === 'json') await sendDocument(run, limits.document);
  else await sendStream(run, limits.stream, format === 'csv' ? csvFormat('\r\n') : ndjsonFormat());
  return reply;
}

interface Run {
  reply: FastifyReply;
  pool: QueryPool;
  statement: Statement;
  signal: AbortSignal;
}

async function sendDocument({ reply, pool, statement, signal }: Run, limits: ResultLimits): Promise<void> {
  const startedAt = performance.now();
  const batches: string[] = [];
  const { columns, truncated } = await pool.run(
    { ...statement, ...limits, encoding: 'json' },
    ({ rows }) => void batches.push(rows.join(',')),
    signal,
  );
  const elapsedMs = Math.round((performance.now() - startedAt) * 10) / 10;
  reply.send(
    `{"columns":${JSON.stringify(columns)},"rows":[${batches.join(',')}],"truncated":${truncated},"elapsedMs":${elapsedMs}}\n`,
  );
}

async function sendStream(
  { reply, pool, statement, signal }: Run,
  limits: ResultLimits,
  format: Format,
): Promise<void> {
  let held = '';
  let stream: PassThrough | undefined;
  try {
    const summary = await pool.run(
      { ...statement, ...limits, encoding: format.encoding },
      async (batch) => {
        held += format.rows(batch);
        if (!stream && held.length < HELD_CHARACTERS) return;
        if (!stream) reply.send((stream = new PassThrough()));
        const hasRoom = stream.write(held);
        held = '';
        if (!hasRoom) await once(stream, 'drain', { signal });
      },
      signal,
    );
    if (summary.truncated) {
      const message = `the result is larger than ${mebibytes(limits.maxBytes)}`;
      throw new QueryError({ code: 'result-too-large', message, help: 'ask for it in parts' });
    }
    if (stream) stream.end(format.end(summary));
    else reply.send(held + format.end(summary));
  } catch (error) {
    if (!stream) throw error;
    if (!signal.aborted) console.error(`a streamed result was broken off: ${messageOf(error)}`);
    // The status has gone out. A reset, unlike a close, cannot pass for the end of the result.
    if (!reply.request.socket.destroyed) reply.request.socket.resetAndDestroy();
  }
}
