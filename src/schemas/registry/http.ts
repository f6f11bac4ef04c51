// One HTTP exchange with a registry or its token endpoint, with limits on time and size.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { tryParseJson } from '../../base/json.ts';
import { tlsOptions } from '../../base/tls-options.ts';
import type { TlsAccess } from '../../model/access.ts';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** TLS failures that a retry cannot mend. */
const TLS_FAILURE =
  /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|WRONG_VERSION|^ERR_OSSL|ALERT_UNKNOWN_CA|wrong version number|mac verify/;

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | undefined;
  tls?: TlsAccess | undefined;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined if the body is not JSON, such as a proxy's error page. */
  json: unknown;
  text: string;
}

/** A failure that a retry may mend. Its message continues a sentence that starts "the registry at …". */
export class RegistryOutage extends Error {
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs = 0) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Uses node:http because the first call of `fetch` in each worker spends a quarter of a second compiling a parser. */
async function exchange({ method, url, headers, body, tls, signal }: HttpRequest): Promise<HttpReply> {
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { ...tlsOptions(tls ?? {}), method, headers, signal }, resolve)
      .on('error', reject)
      .end(body);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_REPLY_BYTES) {
      throw new UserError(
        `${new URL(url).origin} sent more than the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`,
      );
    }
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  return { status: response.statusCode!, headers: response.headers, json: tryParseJson(text), text };
}

/** Uses its own timer because Node 20 garbage-collects an `AbortSignal.timeout` that only `AbortSignal.any` holds. */
async function exchangeInTime(request: HttpRequest): Promise<HttpReply> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), REQUEST_TIMEOUT_MS);
  try {
    return await exchange({ ...request, signal: AbortSignal.any([request.signal, timeout.signal]) });
  } catch (error) {
    throw timeout.signal.aborted
      ? new RegistryOutage(`has not answered within ${REQUEST_TIMEOUT_MS / 1000} s`)
      : error;
  } finally {
    clearTimeout(timer);
  }
}

/** Throws RegistryOutage for what another try may mend, and UserError for what it cannot. */
export async function httpJson(request: HttpRequest): Promise<HttpReply> {
  const reply = await exchangeInTime(request).catch((error: unknown) => {
    if (error instanceof UserError || error instanceof RegistryOutage) throw error;
    const code = String(codeOf(error));
    const message = messageOf(error).trim();
    if (code === 'ERR_INVALID_CHAR') {
      throw new UserError(
        "the registry's token or one of its headers holds a line break or other odd character",
      );
    }
    if (!TLS_FAILURE.test(code) && !TLS_FAILURE.test(message))
      throw new RegistryOutage(`cannot be reached (${message || code})`);
    throw new UserError(
      `no TLS connection to ${new URL(request.url).origin} can be made: ${message}`,
      'check https against http, and give its CA or your certificate in --kafka-config',
    );
  });
  const { status, headers } = reply;
  if (status !== 408 && status !== 429 && status < 500) return reply;
  throw new RegistryOutage(`answers ${status}`, (Number(headers['retry-after']) || 0) * 1000);
}
