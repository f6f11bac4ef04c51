import { UserError } from '../../model/errors.ts';
import { httpJson, Outage, type HttpRequest } from './http.ts';
import type { OAuthClient, RegistryAuth } from './settings.ts';

/** Of a token's life, the part after which a new one is fetched. */
const RENEW_AFTER = 0.8;
const ASSUMED_LIFE_S = 300;

type Connection = Pick<HttpRequest, 'tls' | 'signal'>;

const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

async function fetchToken(
  { tokenUrl, clientId, clientSecret, scope }: OAuthClient,
  connection: Connection,
): Promise<{ token: string; untilMs: number }> {
  const origin = URL.parse(tokenUrl)?.origin;
  if (!origin?.startsWith('http')) throw new UserError("the registry's token endpoint is not an HTTP address");
  const { status, json } = await httpJson({
    ...connection,
    method: 'POST',
    url: tokenUrl,
    headers: {
      authorization: basic(clientId, clientSecret),
      'content-type': 'application/x-www-form-urlencoded',
    },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }).toString(),
  }).catch((error: unknown) => {
    if (!(error instanceof Outage)) throw error;
    throw new Outage(`needs a token from ${origin}, which ${error.message}`, error.retryAfterMs);
  });
  const { access_token: token, expires_in: lifeS } = (json ?? {}) as Record<string, unknown>;
  if (typeof token !== 'string') {
    throw new UserError(
      `${origin} answered ${status} with no token for the registry`,
      'check the client id, secret and scope',
    );
  }
  return { token, untilMs: Date.now() + (Number(lifeS) || ASSUMED_LIFE_S) * 1000 * RENEW_AFTER };
}

/** Gives the headers that prove who asks. */
export function authorizer(
  auth: RegistryAuth | undefined,
  connection: Connection,
): () => Promise<Record<string, string>> {
  let held = { token: '', untilMs: 0 };
  return async (): Promise<Record<string, string>> => {
    if (auth === undefined) return {};
    if (auth.kind === 'basic') return { authorization: basic(auth.user, auth.password) };
    if (auth.kind === 'bearer') return { authorization: `Bearer ${auth.token}` };
    if (Date.now() >= held.untilMs) held = await fetchToken(auth, connection);
    return { authorization: `Bearer ${held.token}` };
  };
}
