// Runs a statement, and sends its result in the format that the client asked for.
import type { FastifyReply } from 'fastify';
import Negotiator from 'negotiator';
import { messageOf } from '../model/errors.ts';
import { QueryError } from '../query/errors.ts';
import { mebibytes } from '../query/limits.ts';
import type { RowBatch, SqlStatement } from '../query/protocol.ts';
import {
  csvFormat,
  jsonDocumentFormat,
  ndjsonFormat,
  parquetFormat,
  type ResultWriter,
} from '../query/results/formats.ts';
import { disconnectSignal, type ServerContext } from './context.ts';
import { invalidRequest } from './problems.ts';
import { resetConnection, ReplyBody } from './unsent-replies.ts';

export const MEDIA_TYPES = {
  json: 'application/json',
  csv: 'text/csv',
  ndjson: 'application/x-ndjson',
  parquet: 'application/vnd.apache.parquet',
};

type ResultFormat = keyof typeof MEDIA_TYPES;

const FORMAT_NAMES = Object.keys(MEDIA_TYPES) as ResultFormat[];

const FORMATS: Record<ResultFormat, () => ResultWriter> = {
  json: jsonDocumentFormat,
  csv: () => csvFormat('\r\n'),
  ndjson: ndjsonFormat,
  parquet: parquetFormat,
};

/** `?_format=` takes precedence over Accept. A client that accepts none of the formats gets JSON. */
export function chooseFormat(named: string | undefined, accept: string | undefined): ResultFormat {
  if (named === undefined) {
    const preferred = new Negotiator({ headers: { accept } }).mediaType(Object.values(MEDIA_TYPES));
    return FORMAT_NAMES.find((name) => MEDIA_TYPES[name] === preferred) ?? 'json';
  }
  const format = FORMAT_NAMES.find((name) => name === named.toLowerCase());
  if (format) return format;
  throw invalidRequest(`there is no format ${named}`, `use ${FORMAT_NAMES.join(', ')}`);
}

/**
 * The query is cancelled if the client disconnects. `maxRows` applies only to JSON, which can say that it is
 * truncated.
 */
export async function sendResult(
  reply: FastifyReply,
  context: ServerContext,
  statement: SqlStatement,
  name: ResultFormat,
  maxRows = Infinity,
): Promise<FastifyReply> {
  const { pool, limits, metrics } = context;
  const signal = disconnectSignal(reply);
  const format = FORMATS[name]();
  const isStreamed = name !== 'json';
  const resultLimits = isStreamed
    ? limits.stream
    : { ...limits.document, maxRows: Math.min(maxRows, limits.document.maxRows) };
  reply.type(MEDIA_TYPES[name] + (name === 'parquet' ? '' : '; charset=utf-8'));
  reply.header('vary', [reply.getHeader('vary') ?? [], 'accept'].flat().join(', '));
  const body = new ReplyBody(reply, context.unsent);
  const onRows = async (batch: RowBatch): Promise<void> => {
    await body.write(format.rows(batch));
    if (isStreamed) body.stream();
  };
  try {
    const mayShare = !/\bno-(cache|store)\b/i.test(reply.request.headers['cache-control'] ?? '');
    const request = {
      ...statement,
      ...resultLimits,
      encoding: format.encoding,
      mayShare,
      isReader: reply.request.isReader,
    };
    const summary = await pool.run(request, onRows, signal);
    for (const [outcome, count] of Object.entries(summary.files)) metrics.files.inc({ outcome }, count);
    if (summary.isShared) metrics.sharedResults.inc();
    if (isStreamed && summary.truncated) {
      const message = `the result is larger than ${mebibytes(resultLimits.maxBytes)}`;
      throw new QueryError({ code: 'result-too-large', message, help: 'ask for it in parts' });
    }
    await body.write(format.end(summary));
  } catch (error) {
    if (body.isStreaming) resetConnection(reply);
    body.discard();
    if (!body.isStreaming) throw error;
    if (!signal.aborted) {
      metrics.brokenStreams.inc();
      console.error(`a streamed result was broken off: ${messageOf(error)}`);
    }
    return reply;
  }
  const payload = body.end();
  return payload ? reply.send(payload) : reply;
}
