// Sends one request to a registry: authenticates it, retries it through outages, and fails over between addresses.
import { unescape } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { TokenSource, type TokenEndpoint, basicAuthorization } from '../../base/oauth.ts';
import type { RegistryAccess } from '../../model/access.ts';
import { UserError } from '../../model/errors.ts';
import { httpJson, RegistryOutage, type HttpRequest } from './http.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
export const GLUE_ADDRESS = /^glue:\/\/([\w$#.-]+)\/?$/i;
const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 10_000;
const MAX_RETRY_AFTER_MS = 60_000;
const WARN_EVERY_FAILURES = 4;
const MAX_SHOWN_LENGTH = 2000;

export interface RegistryOptions {
  /** One address, or several with commas between. */
  url: string;
  access?: RegistryAccess | undefined;
  warn?: (message: string) => void;
  /** Aborts requests and the waits between retries. */
  signal?: AbortSignal;
  /** Attempts per address, for commands that someone waits for. By default an outage is waited out, however long. */
  maxAttempts?: number;
  /** The topics that are read. An id that the default context lacks is looked for in those of their subjects. */
  topics?: string[] | undefined;
}

/** An answer that another try would not change. */
export class RegistryRefusal extends UserError {
  /** The HTTP status, such as 409 for an incompatible schema. */
  readonly status: number;

  constructor(status: number, message: string, help?: string) {
    super(message, help);
    this.status = status;
  }
}

/** Returns the reply, or undefined if the registry has no such thing. A reply that fails `isValid` is an error.
 * With `'text'` for that, the reply is given as it came. */
export type Requester = <T>(
  request: `${'GET' | 'POST' | 'PUT' | 'DELETE'} /${string}`,
  isValid: ((json: Record<string, unknown>) => boolean) | 'text',
  body?: object,
) => Promise<T | undefined>;

interface Endpoint {
  /** The address without credentials or a trailing slash, so it is safe to show. */
  base: string;
  /** The `authorization` header, if the address had credentials in it. */
  authorization: string | undefined;
}

function parseAddress(url: string): URL {
  const address = URL.parse(url);
  // With /, ? or # in the password, its start would parse as a port and the rest would show in messages as a path.
  if (/^https?:\/\/[^/?#@]*:[^/?#@]*[/?#].*@/i.test(url)) {
    throw new UserError('the password in --registry holds /, ? or #', 'write them as %2F, %3F and %23');
  }
  if (address?.protocol === 'http:' || address?.protocol === 'https:') return address;
  throw new UserError(
    '--registry is not an HTTP address',
    'write it like http://localhost:8081, or glue://default-registry',
  );
}

/** `url` is one address, or several of the same registry with commas between. Throws UserError. */
export function registryAddress(url: string): Endpoint[] {
  if (GLUE_ADDRESS.test(url)) return [{ base: url, authorization: undefined }];
  return url.split(/\s*,\s*(?=https?:\/\/)/i).map((each) => {
    const { origin, pathname, username, password } = parseAddress(each);
    return {
      base: origin + pathname.replace(/\/+$/, ''),
      // Unlike decodeURIComponent, this leaves a % that begins no escape as it is.
      authorization: username ? basicAuthorization(unescape(username), unescape(password)) : undefined,
    };
  });
}

function helpWith(status: number): string {
  if (status === 401)
    return 'give valid credentials, in --kafka-config or as --registry https://user:password@host';
  if (status === 403) return 'give credentials that are allowed to do this, in --kafka-config or --registry';
  if (status >= 300 && status < 400) return 'redirects are not followed: give --registry the final address';
  return 'check that --registry is the address of a Schema Registry';
}

function tokenEndpoint(url: string, connection: Pick<HttpRequest, 'tls' | 'signal'>): TokenEndpoint {
  return async (request) => {
    const origin = URL.parse(url)?.origin;
    if (!origin?.startsWith('http'))
      throw new UserError("the registry's token endpoint is not an HTTP address");
    const { status, json } = await httpJson({ ...connection, ...request, method: 'POST', url }).catch(
      (error: unknown) => {
        if (!(error instanceof RegistryOutage)) throw error;
        throw new RegistryOutage(`needs a token from ${origin}, which ${error.message}`, error.retryAfterMs);
      },
    );
    const { access_token, expires_in } = (json ?? {}) as Record<string, unknown>;
    if (typeof access_token === 'string') return { access_token, expires_in };
    throw new UserError(
      `${origin} answered ${status} with no token for the registry`,
      'check the client id, secret and scope',
    );
  };
}

/** `apiOf` gives the address of the API to use, given one that the user wrote. */
export function requester(options: RegistryOptions, apiOf = (base: string): string => base): Requester {
  const { url, access = {}, signal = new AbortController().signal } = options;
  const endpoints = registryAddress(url).map((each) => ({ ...each, base: apiOf(each.base) }));
  const { tls, oauth } = access;
  const tokens =
    oauth &&
    new TokenSource(
      { ...oauth, authMethod: 'client_secret_basic' },
      tokenEndpoint(oauth.tokenUrl, { tls, signal }),
    );
  const retrying = retrier(endpoints, options);

  async function attempt(
    { base, authorization }: Endpoint,
    ...[request, isValid, body]: Parameters<Requester>
  ): Promise<unknown> {
    const [method, path] = request.split(' ') as [string, string];
    if (tokens) authorization ??= `Bearer ${await tokens.token()}`;
    const headers = {
      accept: `${MEDIA_TYPE}, application/json${isValid === 'text' ? ', */*' : ''}`,
      ...(body && { 'content-type': MEDIA_TYPE }),
      ...access.headers,
      ...(authorization && { authorization }),
    };
    const sent = body && JSON.stringify(body);
    const { status, json, text } = await httpJson({
      method,
      url: base + path,
      headers,
      body: sent,
      tls,
      signal,
    });
    const reply = (json ?? {}) as Record<string, unknown>;
    if (status === 200 && isValid === 'text') return text;
    if (status === 200 && isValid !== 'text' && isValid(reply)) return reply;
    // Only the registry's own error codes mean "not found". A bare 404 may be a wrong path, and must not reject a
    // whole topic.
    if (status === 404 && typeof reply.error_code === 'number' && reply.error_code > 404) return undefined;
    if (status === 404 && /^(?:Artifact|Content|Version)NotFound/.test(String(reply.name))) return undefined;
    if ((status === 409 || status === 422) && typeof reply.message === 'string')
      throw new RegistryRefusal(status, `the registry refuses: ${reply.message.slice(0, MAX_SHOWN_LENGTH)}`);
    const oddly = status === 200 ? ', but not as a registry does,' : '';
    throw new RegistryRefusal(
      status,
      `the registry at ${base} answered ${status}${oddly} to ${request}`,
      helpWith(status),
    );
  }

  return <T>(...request: Parameters<Requester>) =>
    retrying((endpoint) => attempt(endpoint, ...request) as Promise<T | undefined>);
}

/** Gives the function that repeats an attempt through outages, at each address in turn. */
export function retrier<E extends { base: string }>(
  endpoints: E[],
  options: RegistryOptions,
): <T>(attempt: (endpoint: E) => Promise<T>) => Promise<T> {
  const { warn, signal = new AbortController().signal, maxAttempts = Infinity } = options;
  let current = 0;
  return async (attempt) => {
    for (let failures = 1; ; failures++) {
      const index = current;
      const endpoint = endpoints[index]!;
      try {
        return await attempt(endpoint);
      } catch (error) {
        signal.throwIfAborted();
        if (!(error instanceof RegistryOutage)) throw error;
        const problem = `the registry at ${endpoint.base} ${error.message}`;
        if (failures >= maxAttempts * endpoints.length)
          throw new UserError(problem, 'check --registry, or try again later');
        if (failures % WARN_EVERY_FAILURES === 0) warn?.(`${problem}; trying again`);
        current = (index + 1) % endpoints.length;
        if (failures % endpoints.length !== 0) continue;
        const backOffMs = Math.min(FIRST_DELAY_MS * 2 ** (failures / endpoints.length - 1), MAX_DELAY_MS);
        const delayMs = Math.max(
          backOffMs * (0.5 + Math.random()),
          Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS),
        );
        await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  };
}
