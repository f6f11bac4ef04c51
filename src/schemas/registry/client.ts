import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import { httpGet } from './http.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 10_000;
const WARN_EVERY_FAILURES = 4;
const CHECK_THE_URL = 'check that --registry is the address of a Schema Registry';

export interface RegisteredSchema {
  schema: string;
  schemaType: string;
  references: { name: string; subject: string; version: number }[];
}

export interface RegistryOptions {
  url: string;
  warn: (message: string) => void;
  /** Ends the waiting. */
  signal: AbortSignal;
}

export interface RegistryClient {
  /** Both give undefined for what the registry does not have. */
  byId(id: number): Promise<RegisteredSchema | undefined>;
  byVersion(subject: string, version: number): Promise<RegisteredSchema | undefined>;
}

export function registryAddress(url: string): URL {
  const address = URL.parse(url);
  // The password's start would be taken for a port, and the rest shown in messages as a path.
  if (/^https?:\/\/[^/?#@]*:[^/?#@]*[/?#].*@/i.test(url)) {
    throw new UserError('the password in --registry holds /, ? or #', 'write them as %2F, %3F and %23');
  }
  if (address?.protocol === 'http:' || address?.protocol === 'https:') return address;
  throw new UserError('--registry is not an HTTP address', 'write it like http://localhost:8081');
}

function bodyOf(text: string): Partial<RegisteredSchema> & { error_code?: unknown } {
  try {
    return (JSON.parse(text) as object | null) ?? {};
  } catch {
    return {};
  }
}

/** An outage is waited out, so that it delays messages and rejects none. */
export function registryClient({ url, warn, signal }: RegistryOptions): RegistryClient {
  const { origin, pathname, username, password } = registryAddress(url);
  const base = origin + pathname.replace(/\/+$/, '');
  // Unlike decodeURIComponent, this leaves a % that begins no escape as it is.
  const credentials = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  const headers = {
    accept: 'application/vnd.schemaregistry.v1+json, application/json',
    ...(username && { authorization: `Basic ${credentials}` }),
  };

  /** A string is the reason to try again. */
  async function attempt(path: string): Promise<RegisteredSchema | undefined | string> {
    let status: number, text: string;
    try {
      const limit = AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
      ({ status, text } = await httpGet(base + path, headers, limit));
    } catch (error) {
      return `cannot be reached (${messageOf(error) || String(codeOf(error))})`;
    }
    if (status === 408 || status === 429 || status >= 500) return `answers ${status}`;
    const { schema, schemaType = 'AVRO', references = [], error_code } = bodyOf(text);
    if (status === 200 && typeof schema === 'string') return { schema, schemaType, references };
    // Any server says 404 to a wrong path, and that must not reject a whole topic.
    if (status === 404 && typeof error_code === 'number' && error_code > 404) return undefined;
    throw new UserError(
      `the registry at ${base} answered ${status}${status === 200 ? ' with no schema' : ''} to GET ${path}`,
      status === 401 || status === 403
        ? 'give valid credentials, as in --registry https://user:password@host'
        : CHECK_THE_URL,
    );
  }

  async function get(path: string): Promise<RegisteredSchema | undefined> {
    for (let failures = 1; ; failures++) {
      const answer = await attempt(path);
      if (typeof answer !== 'string') return answer;
      signal.throwIfAborted();
      if (failures % WARN_EVERY_FAILURES === 0) warn(`the registry at ${base} ${answer}; trying again`);
      const delayMs = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_DELAY_MS) * (0.5 + Math.random());
      await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  return {
    byId: (id) => get(`/schemas/ids/${id}`),
    byVersion: (subject, version) =>
      get(`/subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`),
  };
}
