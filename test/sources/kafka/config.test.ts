import { join } from 'node:path';
import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addSettings, settingsOf } from '../../../src/cli/settings.ts';
import { scratch } from '../../support/cli.ts';
import { readClientConfig } from '../../../src/sources/kafka/config/client-config.ts';

function settings(...args: string[]) {
  const program = new Command();
  addSettings(program);
  return { ...settingsOf(program.parse(args, { from: 'user' })) };
}

const withFile = (content: string | Uint8Array, ...args: string[]) =>
  settings('--kafka-config', join(scratch({ 'c.properties': content }), 'c.properties'), ...args);

const SASL = 'security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n';
const FILE = String.raw`# A comment
bootstrap.servers = a:1, SASL_SSL://b:2
security.protocol: sasl_ssl  
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    password="username='x'; \\"=é" \
    username='ann';
session.timeout.ms=45000

schema.registry.url=https://r:1,https://r:2
basic.auth.credentials.source=USER_INFO
basic.auth.user.info=key:secret
`;

test.for([
  ['as it is', FILE],
  ['with a byte-order mark and CRLF', `\uFEFF${FILE.replaceAll('\n', '\r\n')}`],
])('reads a client.properties %s', ([, content]) => {
  expect(withFile(content)).toMatchObject({
    brokers: ['a:1', 'SASL_SSL://b:2'],
    kafkaAccess: {
      tls: {},
      sasl: { mechanism: 'SCRAM-SHA-512', username: 'ann', password: `username='x'; "=é` },
    },
    registry: 'https://r:1,https://r:2',
    registryAccess: { headers: { authorization: `Basic ${btoa('key:secret')}` } },
  });
});

test('a flag goes before the file', () => {
  expect(withFile(FILE, '--brokers', 'c:3', '--registry', 'http://s')).toMatchObject({
    brokers: ['c:3'],
    registry: 'http://s',
  });
});

test("takes librdkafka's keys, variables, and each way into the registry", () => {
  vi.stubEnv('KAFKA_PASSWORD', 'p$&');
  onTestFinished(() => void vi.unstubAllEnvs());
  const user = `${SASL}sasl.username=ann\nsasl.password=\${env:KAFKA_PASSWORD}\n`;
  const registryOf = (lines: string) => withFile(user + lines).registryAccess;
  expect(withFile(user).kafkaAccess).toEqual({
    sasl: { mechanism: 'PLAIN', username: 'ann', password: 'p$&' },
  });
  expect(registryOf('')).toEqual({ headers: {} });
  expect(registryOf('basic.auth.credentials.source=SASL_INHERIT').headers).toEqual({
    authorization: `Basic ${btoa('ann:p$&')}`,
  });
  expect(registryOf('schema.registry.bearer.auth.token=t').headers).toEqual({ authorization: 'Bearer t' });
  expect(
    registryOf(
      'bearer.auth.issuer.endpoint.url=http://i\nbearer.auth.client.id=a\nbearer.auth.client.secret=b',
    ).oauth,
  ).toEqual({
    tokenUrl: 'http://i',
    clientId: 'a',
    clientSecret: 'b',
  });
});

test.for([
  ['security.protocol=s3cret', 'security.protocol has a value that is not supported'],
  ['sasl.jaas.config=M required username="a" password="s3cret";', 'no security.protocol'],
  ['security.protocol=SASL_SSL\nsasl.mechanism=GSSAPI', 'sasl.mechanism has a value that is not supported'],
  ['security.protocol=SASL_SSL', 'sasl.mechanism is missing'],
  [`${SASL}sasl.jaas.config=M required username="a" password="s3cret`, 'SASL needs a password'],
  [`${SASL}sasl.username=\${env:NO_SUCH_NAME}`, 'needs the variable NO_SUCH_NAME'],
  ['security.protocol=SSL\nssl.truststore.location=gone.jks', 'gone.jks, which does not exist'],
  ['security.protocol=SSL\nssl.truststore.location=c.properties', 'as PEM, PKCS12 or JKS'],
  ['security.protocol=SSL\nssl.key.location=-----BEGIN s3cret', 'should name a file'],
  ['security.protocol=SSL\nssl.keystore.key=s3cret', "the client's certificate is missing"],
])('refuses %j', ([content, message]) => {
  expect(() => withFile(content)).toThrow(message);
  expect(() => withFile(content)).not.toThrow('s3cret');
});

test('a warehouse is a folder, an S3 address or a catalog', () => {
  expect(settings('--warehouse', 's3://b/p').warehouse).toBe('s3://b/p');
  expect(
    settings('--catalog', 'http://c', '--warehouse', 'w', '--namespace', 'n', '--catalog-credential', 'a:b')
      .warehouse,
  ).toEqual({
    catalog: 'http://c',
    warehouse: 'w',
    namespace: 'n',
    credential: 'a:b',
  });
  expect(() => settings('--namespace', 'n')).toThrow('need a catalog');
});

test('the settings for IAM on MSK and for OAuth are read as each client spells them', () => {
  const saslOf = (...lines: string[]) =>
    readClientConfig(join(scratch({ c: ['security.protocol=SASL_SSL', ...lines].join('\n') }), 'c'))
      .kafkaAccess.sasl;
  const iam = 'sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required';
  expect(saslOf('sasl.mechanism=AWS_MSK_IAM', `${iam} awsProfileName="p";`)).toMatchObject({
    aws: { profile: 'p' },
  });
  expect(
    saslOf(
      'sasl.mechanism=OAUTHBEARER',
      'sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler',
    ),
  ).toHaveProperty('aws');
  expect(() => saslOf('sasl.mechanism=AWS_MSK_IAM', `${iam} awsRoleArn="arn";`)).toThrow('awsRoleArn');
  const librdkafka = [
    'token.endpoint.url=http://i',
    'client.id=a',
    'client.secret=b',
    'extensions=logicalCluster=c,identityPoolId=d',
  ];
  expect(
    saslOf('sasl.mechanisms=OAUTHBEARER', ...librdkafka.map((line) => `sasl.oauthbearer.${line}`)),
  ).toMatchObject({
    issuer: { clientId: 'a', clientSecret: 'b' },
    extensions: { logicalCluster: 'c', identityPoolId: 'd' },
  });
  // Warnings show the issuer's address, so it must hold no secret.
  expect(() =>
    saslOf('sasl.mechanisms=OAUTHBEARER', 'sasl.oauthbearer.token.endpoint.url=http://a:hush@i'),
  ).toThrow(/^(?!.*hush).*has a user or a password in it/);
});
