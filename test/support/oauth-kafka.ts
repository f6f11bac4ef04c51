// A broker whose listener OAUTH takes only the signed tokens of an issuer, and that issuer.
import { generateKeyPairSync, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { startKafka } from '../../scripts/kafka-broker.js';
import { scratch } from './cli.ts';
import { listenOnLoopback } from './loopback.ts';

const CLIENT_SECRET = 'client-s3cret';
const OAUTH = 'org.apache.kafka.common.security.oauthbearer';
export const allowUrl = (url: string) => `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${url}`;
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** A test may change the fields of `issuer`. Both end with the test. */
export async function startOAuthKafka(lifeS: number) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const dir = scratch({
    'keys.json': JSON.stringify({
      keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'k', alg: 'RS256' }],
    }),
  });
  const issuer = { url: '', isDown: false, audience: 'kafka', issued: 0 };
  const server = createServer(({ headers }, response) => {
    if (issuer.isDown) return response.writeHead(503).end();
    if (headers.authorization !== `Basic ${btoa(`loader:${CLIENT_SECRET}`)}`)
      return response.writeHead(401).end('{"error": "invalid_client"}');
    const iat = Math.ceil(Date.now() / 1000);
    const signed = `${encoded({ alg: 'RS256', kid: 'k' })}.${encoded({ sub: 'loader', aud: issuer.audience, iat: iat - 1, exp: iat + lifeS })}`;
    issuer.issued++;
    const token = `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
    response.end(JSON.stringify({ access_token: token, expires_in: lifeS }));
  });
  issuer.url = `http://${await listenOnLoopback(server)}/token`;

  const keys = String(pathToFileURL(join(dir, 'keys.json')));
  const kafka = await startKafka({
    listeners: { OAUTH: 'SASL_PLAINTEXT' },
    javaFlags: [allowUrl(keys)],
    settings: {
      'sasl.enabled.mechanisms': 'OAUTHBEARER',
      'listener.name.oauth.oauthbearer.sasl.jaas.config': `${OAUTH}.OAuthBearerLoginModule required;`,
      'listener.name.oauth.oauthbearer.sasl.server.callback.handler.class': `${OAUTH}.OAuthBearerValidatorCallbackHandler`,
      'sasl.oauthbearer.jwks.endpoint.url': keys,
      'sasl.oauthbearer.expected.audience': 'kafka',
      'sasl.oauthbearer.clock.skew.seconds': 0,
      // With this, a session ends with its token.
      'connections.max.reauth.ms': 3_600_000,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'allow.everyone.if.no.acl.found': true,
    },
  });
  onTestFinished(() => kafka.stop());

  /** The path of a client.properties as Java's client takes it. */
  function config(secret = CLIENT_SECRET) {
    const lines = [
      ...[
        `bootstrap.servers=${kafka.addresses.OAUTH}`,
        'security.protocol=SASL_PLAINTEXT',
        'sasl.mechanism=OAUTHBEARER',
      ],
      `sasl.login.callback.handler.class=${OAUTH}.OAuthBearerLoginCallbackHandler`,
      `sasl.oauthbearer.token.endpoint.url=${issuer.url}`,
      `sasl.jaas.config=${OAUTH}.OAuthBearerLoginModule required clientId="loader" clientSecret="${secret}";`,
    ];
    writeFileSync(join(dir, 'client.properties'), lines.join('\n'));
    return join(dir, 'client.properties');
  }
  return { brokers: kafka.brokers, issuer, config };
}
