import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import Negotiator from 'negotiator';
import { messageOf } from '../model/errors.ts';
import { QueryError } from '../query/errors.ts';
import { mebibytes, type ResultLimits } from '../query/limits.ts';
import type { Encoding, ResultSummary, RowBatch, Statement } from '../query/protocol.ts';
import { csvFormat, ndjsonFormat } from '../query/results/formats.ts';
import { departureOf, type Context } from './context.ts';
import { invalidRequest } from './problems.ts';

export const MEDIA_TYPES = {
  json: 'application/json',
  csv: 'text/csv',
  ndjson: 'application/x-ndjson',
  parquet: 'application/vnd.apache.parquet',
};

export type FormatName = keyof typeof MEDIA_TYPES;

const FORMAT_NAMES = Object.keys(MEDIA_TYPES) as FormatName[];

/** A stream starts only once it has this much, so a small result that fails still gets its error. */
const HELD_BYTES = 64 * 1024;

interface Streamed {
  encoding: Encoding;
  rows(batch: RowBatch): string | Uint8Array;
  end(summary: ResultSummary): string;
}

const STREAMED: Record<Exclude<FormatName, 'json'>, () => Streamed> = {
  csv: () => csvFormat('\r\n'),
  ndjson: ndjsonFormat,
  parquet: () => ({ encoding: 'parquet', rows: ({ rows }) => rows[0] as Uint8Array, end: () => '' }),
};

/** `?_format=` comes before Accept. A client that accepts none of them gets JSON. */
export function chooseFormat(named: string | undefined, accept: string | undefined): FormatName {
  if (named === undefined) {
    const preferred = new Negotiator({ headers: { accept } }).mediaType(Object.values(MEDIA_TYPES));
    return FORMAT_NAMES.find((name) => MEDIA_TYPES[name] === preferred) ?? 'json';
  }
  const format = FORMAT_NAMES.find((name) => name === named.toLowerCase());
  if (format) return format;
  throw invalidRequest(`there is no format ${named}`, `use ${FORMAT_NAMES.join(', ')}`);
}

/** Runs the statement for as long as its client stays. `maxRows` is for JSON, which can say that it was cut short. */
export async function sendResult(
  reply: FastifyReply,
  context: Context,
  statement: Statement,
  format: FormatName,
  maxRows = Infinity,
): Promise<FastifyReply> {
  const { pool, limits, metrics } = context;
  const signal = departureOf(reply);
  const run: Run = async (resultLimits, encoding, onRows) => {
    const summary = await pool.run({ ...statement, ...resultLimits, encoding }, onRows, signal);
    for (const [outcome, count] of Object.entries(summary.files)) metrics.files.inc({ outcome }, count);
    return summary;
  };
  reply.type(MEDIA_TYPES[format] + (format === 'parquet' ? '' : '; charset=utf-8'));
  reply.header('vary', [reply.getHeader('vary') ?? [], 'accept'].flat().join(', '));
  if (format === 'json')
    await sendDocument(reply, run, {
      ...limits.document,
      maxRows: Math.min(maxRows, limits.document.maxRows),
    });
  else await sendStream(reply, run, context, signal, STREAMED[format]());
  return reply;
}

type Run = <E extends Encoding>(
  limits: ResultLimits,
  encoding: E,
  onRows: (batch: RowBatch<E>) => void | Promise<void>,
) => Promise<ResultSummary>;

async function sendDocument(reply: FastifyReply, run: Run, limits: ResultLimits): Promise<void> {
  const startedAt = performance.now();
  const batches: string[] = [];
  const { columns, truncated } = await run(limits, 'json', ({ rows }) => void batches.push(rows.join(',')));
  const elapsedMs = Math.round((performance.now() - startedAt) * 10) / 10;
  reply.send(
    `{"columns":${JSON.stringify(columns)},"rows":[${batches.join(',')}],"truncated":${truncated},"elapsedMs":${elapsedMs}}\n`,
  );
}

async function sendStream(
  reply: FastifyReply,
  run: Run,
  { limits: { stream: limits }, metrics }: Context,
  signal: AbortSignal,
  format: Streamed,
): Promise<void> {
  const bytesOf = (piece: string | Uint8Array): Uint8Array =>
    typeof piece === 'string' ? Buffer.from(piece) : piece;
  let held: Uint8Array = Buffer.alloc(0);
  let stream: PassThrough | undefined;
  try {
    const summary = await run(limits, format.encoding, async (batch) => {
      const piece = bytesOf(format.rows(batch));
      if (!stream) held = Buffer.concat([held, piece]);
      if (held.length < HELD_BYTES) return;
      const unsent = stream ? piece : held;
      if (!stream) reply.send((stream = new PassThrough()));
      if (!stream.write(unsent)) await once(stream, 'drain', { signal });
    });
    if (summary.truncated) {
      const message = `the result is larger than ${mebibytes(limits.maxBytes)}`;
      throw new QueryError({ code: 'result-too-large', message, help: 'ask for it in parts' });
    }
    if (stream) stream.end(format.end(summary));
    else reply.send(Buffer.concat([held, bytesOf(format.end(summary))]));
  } catch (error) {
    if (!stream) throw error;
    if (!signal.aborted) {
      metrics.brokenStreams.inc();
      console.error(`a streamed result was broken off: ${messageOf(error)}`);
    }
    // The status has gone out. A reset, unlike a close, cannot pass for the end of the result.
    if (!reply.request.socket.destroyed) reply.request.socket.resetAndDestroy();
  }
}
