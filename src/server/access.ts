// Decides who may use the server: the bearer token, the Host header and the origin of a web page.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { UserError } from '../model/errors.ts';
import { forbiddenToReaders } from '../query/errors.ts';
import { RequestError } from './problems.ts';

export interface AccessOptions {
  host: string;
  /** If this is set, clients must send it as a bearer token. */
  token?: string | undefined;
  /** A token that gives tables, views and saved queries, and no rejects or mappings. */
  readerToken?: string | undefined;
  /** Allows a host other than loopback with no token. */
  noAuth?: boolean | undefined;
  /** Origins whose pages may call the server, or `*`. */
  cors?: string[] | undefined;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    /** By default a route needs the full token. A `page` is checked for its host and origin alone. */
    access?: 'anyone' | 'page' | 'reader';
  }
  interface FastifyRequest {
    /** Whether the client has sent the reader's token. */
    isReader: boolean;
  }
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** The options of a route that readers may call. */
export const FOR_READERS = { config: { access: 'reader' } } as const;

export const hasToken = ({ token, readerToken }: AccessOptions): boolean =>
  (token ?? readerToken) !== undefined;

export function isLoopback(host: string): boolean {
  const version = isIP(host);
  return version === 0
    ? host.toLowerCase() === 'localhost'
    : LOOPBACK.check(host, version === 6 ? 'ipv6' : 'ipv4');
}

/** Refuses to open the tables to a network by accident. */
export function checkAccessOptions(options: AccessOptions): void {
  const { host, token, readerToken, noAuth, cors = [] } = options;
  const isOpen = !hasToken(options);
  for (const origin of cors) {
    if (origin === '*' && isOpen && !noAuth) {
      throw new UserError(
        'with --cors *, any web page could read the tables',
        'name the origins, or give --token or --no-auth',
      );
    }
    if (origin !== '*' && (!/^https?:/.test(origin) || URL.parse(origin)?.origin !== origin)) {
      throw new UserError(
        `${origin} is not an origin`,
        'give --cors a scheme and a host, such as https://dash.example.com',
      );
    }
  }
  if ([token, readerToken].some((each) => each !== undefined && !/^[\x21-\x7e]+$/.test(each))) {
    throw new UserError(
      'the token must be visible ASCII characters, with no spaces',
      'make one with `openssl rand -hex 24`',
    );
  }
  if (token !== undefined && token === readerToken)
    throw new UserError('--token and --reader-token are the same', 'give readers a token of their own');
  if (!isOpen && noAuth)
    throw new UserError('a token and --no-auth contradict each other', 'give one of them');
  if (isOpen && !noAuth && !isLoopback(host)) {
    throw new UserError(
      `on ${host}, anyone who can reach this machine could read the tables`,
      'give --token (or EVENTFOLD_TOKEN), or --no-auth if that is what you want',
    );
  }
}

/** Throws unless the request may use a route of this access. Returns whether it has the reader's token. */
export function checkAccess(
  headers: IncomingHttpHeaders,
  options: AccessOptions,
  access?: 'page' | 'reader',
): boolean {
  const { host, cors = [] } = options;
  // Guards against DNS rebinding, where a web page points its own name at 127.0.0.1. Such a page cannot know a token,
  // so any name is safe once one is required.
  if (!hasToken(options) && isLoopback(host)) checkHost(headers.host);
  if (headers.origin === undefined || !(cors.includes('*') || cors.includes(headers.origin)))
    checkOrigin(headers);
  const isReader = hasToken(options) && access !== 'page' && checkToken(headers.authorization, options);
  if (isReader && access !== 'reader') throw forbiddenToReaders('this route');
  return isReader;
}

function checkHost(header: string | undefined): void {
  if (header === undefined || isLoopback(header.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1'))) return;
  const help = 'use localhost, or start the server with --token';
  throw new RequestError(403, 'forbidden-host', `this server does not answer to the name ${header}`, help);
}

function checkOrigin(headers: IncomingHttpHeaders): void {
  const { origin, host } = headers;
  const site = headers['sec-fetch-site'];
  // An <img> or <script> sends no Origin. A followed link shows its result to the user alone.
  const isForeign =
    origin === undefined
      ? (site === 'cross-site' || site === 'same-site') && headers['sec-fetch-dest'] !== 'document'
      : URL.parse(origin)?.host !== host?.toLowerCase();
  if (!isForeign) return;
  const help = '--cors names those that can';
  throw new RequestError(403, 'forbidden-origin', 'pages of other sites cannot use this server', help);
}

/** Returns whether the token is the reader's. */
function checkToken(header: string | undefined, { token, readerToken }: AccessOptions): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const given = /^Bearer +(\S+)$/i.exec(header ?? '')?.[1];
  const is = (own: string | undefined): boolean =>
    given !== undefined && own !== undefined && timingSafeEqual(digest(given), digest(own));
  if (is(token)) return false;
  if (is(readerToken)) return true;
  const message = given === undefined ? 'this server needs a token' : 'the token is wrong';
  const help = 'send the header `Authorization: Bearer TOKEN`';
  throw new RequestError(401, 'unauthorized', message, help);
}
