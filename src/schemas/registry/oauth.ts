import type { RegistryAccess } from '../../model/access.ts';
import { UserError } from '../../model/errors.ts';
import { basic } from './address.ts';
import { httpJson, Outage, type HttpRequest } from './http.ts';

/** Of a token's life, the part after which a new one is fetched. */
const RENEW_AFTER = 0.8;
const ASSUMED_LIFE_S = 300;

type OAuthClient = NonNullable<RegistryAccess['oauth']>;
type Connection = Pick<HttpRequest, 'tls' | 'signal'>;

async function fetchToken(
  { tokenUrl, clientId, clientSecret, scope }: OAuthClient,
  connection: Connection,
): Promise<{ token: string; untilMs: number }> {
  const origin = URL.parse(tokenUrl)?.origin;
  if (!origin?.startsWith('http'))
    throw new UserError("the registry's token endpoint is not an HTTP address");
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

/** Gives an `authorization` header by OAuth's client credentials grant. */
export function tokenSource(client: OAuthClient, connection: Connection): () => Promise<string> {
  let held = { token: '', untilMs: 0 };
  return async () => {
    if (Date.now() >= held.untilMs) held = await fetchToken(client, connection);
    return `Bearer ${held.token}`;
  };
}
