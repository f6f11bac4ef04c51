// SASL OAUTHBEARER (RFC 7628), with a token from an OIDC issuer or one that AWS's credentials sign for MSK.
import { awsRegion, awsSigner, NoAwsCredentials, type AwsSigner } from '../../base/aws.ts';
import { getOrCompute } from '../../base/collections.ts';
import { tryParseJson } from '../../base/json.ts';
import { TokenSource, type TokenEndpoint } from '../../base/oauth.ts';
import type { BearerSasl } from '../../model/access.ts';
import { messageOf, UserError, codeOf } from '../../model/errors.ts';
import { int32 } from './protocol/wire.ts';
import { Outage } from './retry.ts';

const ISSUER_TIMEOUT_MS = 5000;
const MSK_TOKEN_LIFE_S = 900;
const SASL_AUTHENTICATION_FAILED = 58;
const SEPARATOR = '\x01';

function issuerAt(url: string): TokenEndpoint {
  const issuer = `the token issuer at ${new URL(url).origin}`;
  return async (request) => {
    const init = {
      method: 'POST',
      ...request,
      redirect: 'manual',
      signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
    } as const;
    const { status, text } = await fetch(url, init)
      .then(async (reply) => ({ status: reply.status, text: await reply.text() }))
      .catch((error: Error) => {
        throw new Outage(`${issuer} cannot be reached (${messageOf(error.cause ?? error)})`);
      });
    if (status === 408 || status === 429 || status >= 500) throw new Outage(`${issuer} answers ${status}`);
    const { access_token, expires_in } = (tryParseJson(text) ?? {}) as Record<string, unknown>;
    if (typeof access_token === 'string') return { access_token, expires_in };
    // The issuer's own words are left out, since they may quote the secret.
    const help =
      'check sasl.oauthbearer.token.endpoint.url, and the client id, secret and scope, in --kafka-config';
    const refusal = new UserError(`${issuer} answered ${status} with no token`, help);
    throw new Outage(refusal.message, refusal);
  };
}

/** MSK's token is the address of a signed request to connect. */
export async function mskToken(signer: AwsSigner, region: string, now?: Date): Promise<string> {
  const { url } = await signer.presign(
    `https://kafka.${region}.amazonaws.com/?Action=kafka-cluster%3AConnect`,
    MSK_TOKEN_LIFE_S,
    now,
  );
  url.searchParams.set('User-Agent', 'eventfold');
  return Buffer.from(url.href).toString('base64url');
}

interface Tokens {
  token(): Promise<string>;
  invalidate?(): void;
}

function tokensOf({ issuer, aws }: BearerSasl, host: string): Tokens {
  if (issuer)
    return new TokenSource({ ...issuer, authMethod: 'client_secret_basic' }, issuerAt(issuer.tokenUrl));
  const region = awsRegion(host);
  if (!region)
    throw new UserError(
      `the name ${host} does not say which of AWS's regions the broker is in`,
      'set AWS_REGION',
    );
  const signer = awsSigner({ service: 'kafka-cluster', region, profile: aws?.profile });
  let hasSigned = false;
  return {
    async token() {
      const token = await mskToken(signer, region).catch((error: unknown) => {
        if (!(error instanceof NoAwsCredentials)) throw error;
        throw new Outage(error.message, hasSigned ? undefined : error);
      });
      hasSigned = true;
      return token;
    },
  };
}

/** All of a thread's connections share their tokens. */
const tokensBySasl = new WeakMap<BearerSasl, Tokens>();

interface Exchange {
  saslAuthenticate(this: void, step: { request: object; response: object }): Promise<Buffer>;
}

/** kafkajs's own takes a broker's refusal for success, and the closed connection that follows for an outage. */
export function bearerMechanism(sasl: BearerSasl, host: string): object {
  const tokens = getOrCompute(tokensBySasl, sasl, () => tokensOf(sasl, host));
  const authenticationProvider = ({ saslAuthenticate }: Exchange): object => ({
    async authenticate(): Promise<void> {
      const pairs = Object.entries({ auth: `Bearer ${await tokens.token()}`, ...sasl.extensions }).map(
        (pair) => pair.join('='),
      );
      const text = Buffer.from(['n,,', ...pairs, SEPARATOR].join(SEPARATOR));
      const encode = (): Buffer => Buffer.concat([int32(text.length), text]);
      const challenge = await saslAuthenticate({
        request: { encode },
        response: { decode: (bytes: Buffer) => bytes, parse: (bytes: Buffer) => bytes },
      }).catch((error: unknown) =>
        codeOf(error) === SASL_AUTHENTICATION_FAILED ? undefined : Promise.reject(error as Error),
      );
      // What follows the length is an error in JSON.
      if (challenge && challenge.length <= 4) return;
      tokens.invalidate?.();
      const help = sasl.issuer
        ? "check that the brokers trust this issuer, and expect the token's audience and scope"
        : 'check AWS_REGION, and that the credentials may call kafka-cluster:Connect';
      const refusal = new UserError(`the Kafka broker at ${host} refused the token (SASL OAUTHBEARER)`, help);
      throw new Outage(refusal.message, refusal);
    },
  });
  return { mechanism: 'oauthbearer', authenticationProvider };
}
