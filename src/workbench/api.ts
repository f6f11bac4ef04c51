// Calls to the server. Paths are relative, so the workbench also works below a proxy's prefix.
import { parse } from 'lossless-json';
import type { SqlPosition } from '../query/errors.ts';

const TOKEN_KEY = 'eventfold.token';

export class ApiError extends Error {
  readonly help: string | undefined;
  readonly position: SqlPosition | undefined;

  constructor({ detail, help, position }: { detail: string; help?: string; position?: SqlPosition }) {
    super(detail);
    this.help = help;
    this.position = position;
  }
}

/** A call with a body is a POST, and any other is a GET. */
export interface ApiCall {
  path: string;
  options?: Record<string, string>;
  body?: object;
}

/** The event that is dispatched on the window when the server refuses the token. Its detail is the server's reason. */
export const TOKEN_NEEDED = 'token-needed';

/** The token lasts as long as the tab, and is never part of a link. */
export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export const hasToken = (): boolean => sessionStorage.getItem(TOKEN_KEY) !== null;

export async function send({ path, options, body }: ApiCall, signal?: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const search = new URLSearchParams(options).toString();
  const response = await fetch(`.${path}${search && `?${search}`}`, {
    signal,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
    },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  }).catch(() => {
    throw new ApiError({
      detail: 'the server cannot be reached',
      help: 'is `eventfold serve` still running?',
    });
  });
  if (response.ok) return response;
  const fallback = { detail: `the server answered ${response.status}` };
  const problem = new ApiError((await response.json().catch(() => fallback)) as typeof fallback);
  // A cancelled call has lost the server's reason, and a late reply may be about an earlier token.
  if (response.status === 401 && !signal?.aborted && token === sessionStorage.getItem(TOKEN_KEY))
    dispatchEvent(new CustomEvent(TOKEN_NEEDED, { detail: token ? problem.message : '' }));
  throw problem;
}

export async function getJson<T>(path: string, signal: AbortSignal): Promise<T> {
  return (await send({ path }, signal)).json() as Promise<T>;
}

/** Parses numbers as LosslessNumbers, which keep every digit. */
export async function getRows<T>(call: ApiCall, signal: AbortSignal): Promise<T> {
  return parse(await (await send(call, signal)).text(), undefined, { onDuplicateKey: () => undefined }) as T;
}

export async function download(call: ApiCall, fileName: string, signal?: AbortSignal): Promise<void> {
  const startMs = performance.now();
  const blob = await (await send(call, signal)).blob().catch(() => {
    const seconds = Math.round((performance.now() - startMs) / 1000);
    throw new ApiError({
      detail: `the download was broken off after ${seconds} s, so nothing was saved`,
      help: "a query that passes the server's time limit or its limit of size ends so; ask for fewer rows, or see the server's log",
    });
  });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
