import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, expect, test } from 'vitest';
import { startKafka } from '../../../scripts/kafka-broker.js';
import { connectKafka } from '../../../src/sources/kafka/client.ts';
import { readClientConfig } from '../../../src/sources/kafka/config/client-config.ts';
import { cli, scratch, startCli } from '../../support/cli.ts';
import { proxyTo } from '../../support/http-proxy.ts';
import { createTopic, kafkaBrokers, produce, withAdmin } from '../../support/kafka.ts';
import { framed, startRegistry } from '../../support/registry.ts';
import { KEY_PASSWORD, makeCertificates, STORE_PASSWORD } from './certificates.ts';
import { readToEnd, streamsOf } from './reading.ts';

const PASSWORD = 'user-s3cret';
const dir = mkdtempSync(join(tmpdir(), 'eventfold-'));
let starting;

async function startSecured() {
  makeCertificates(dir);
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  const logins = ['sasl', 'both'].flatMap((name) => [
    [
      `listener.name.${name}.plain.sasl.jaas.config`,
      `org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="${PASSWORD}";`,
    ],
    ...[256, 512].map((bits) => [`listener.name.${name}.scram-sha-${bits}.sasl.jaas.config`, scram]),
  ]);
  const kafka = await startKafka({
    listeners: { TLS: 'SSL', MUTUAL: 'SSL', SASL: 'SASL_PLAINTEXT', BOTH: 'SASL_SSL' },
    formatArgs: [256, 512].flatMap((bits) => [
      '--add-scram',
      `SCRAM-SHA-${bits}=[name=ann,password=${PASSWORD}]`,
    ]),
    settings: {
      ...Object.fromEntries(logins),
      ...{ 'ssl.keystore.type': 'PEM', 'ssl.keystore.location': join(dir, 'broker.pem') },
      ...{ 'ssl.truststore.type': 'PEM', 'ssl.truststore.location': join(dir, 'ca.crt') },
      'listener.name.mutual.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.sasl.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
      // Everything is allowed to the plain listener's anonymous user, and to others only where there is no rule.
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'allow.everyone.if.no.acl.found': true,
    },
  });
  const topic = await createTopic(kafka.brokers);
  await produce(kafka.brokers, topic, [{ value: '{"id": 1}' }]);
  return { ...kafka, topic };
}

function secured(context) {
  kafkaBrokers(context);
  return (starting ??= startSecured());
}

afterAll(async () => {
  await starting?.then(
    (kafka) => kafka.stop(),
    () => {},
  );
  rmSync(dir, { recursive: true });
});

function config(lines: string[]) {
  writeFileSync(join(dir, 'client.properties'), lines.join('\n'));
  return join(dir, 'client.properties');
}

async function read(context, listener: string, lines: string[] | (() => string[]), host = '127.0.0.1') {
  const { addresses, brokers, topic } = await secured(context);
  const { kafkaAccess } = readClientConfig(config(typeof lines === 'function' ? lines() : lines));
  const address = (addresses[listener] ?? brokers).replace('127.0.0.1', host);
  const client = await connectKafka({ brokers: [address], kafkaAccess, warn() {} });
  try {
    return (await readToEnd(client, (await streamsOf(client, topic))[0])).values;
  } finally {
    await client.close();
  }
}

const TLS = ['security.protocol=SSL', 'ssl.truststore.location=ca.crt'];
const store = (kind: string, name: string, password = STORE_PASSWORD) => [
  `ssl.${kind}.location=${name}`,
  `ssl.${kind}.password=${password}`,
];
const inline = (name: string) => readFileSync(join(dir, name), 'utf8').trim().replaceAll('\n', ' \\\n  ');
const sasl = (protocol: string, mechanism: string, password = PASSWORD) => [
  ...[`security.protocol=${protocol}`, `sasl.mechanism=${mechanism}`, 'ssl.truststore.location=ca.crt'],
  `sasl.jaas.config=a.LoginModule required username="ann" password="${password}";`,
];

test.for([
  ['TLS', 'a PEM authority', TLS],
  ['TLS', 'a PKCS12 trust store', [...TLS, ...store('truststore', 'trust.p12')]],
  ['TLS', 'a JKS trust store', [...TLS, ...store('truststore', 'trust.jks')]],
  ['MUTUAL', 'a PEM store', [...TLS, 'ssl.keystore.location=client.pem']],
  ['MUTUAL', 'a PKCS12 store', [...TLS, ...store('keystore', 'client.p12')]],
  ['MUTUAL', 'a JKS store', [...TLS, ...store('keystore', 'client.jks'), `ssl.key.password=${KEY_PASSWORD}`]],
  [
    'MUTUAL',
    "librdkafka's keys",
    [
      'security.protocol=ssl',
      'ssl.ca.location=ca.crt',
      'ssl.certificate.location=client.crt',
      'ssl.key.location=locked.key',
      `ssl.key.password=${KEY_PASSWORD}`,
    ],
  ],
  [
    'MUTUAL',
    'PEM in the file',
    () => [
      'security.protocol=SSL',
      `ssl.truststore.certificates=${inline('ca.crt')}`,
      `ssl.keystore.certificate.chain=${inline('client.crt')}`,
      `ssl.keystore.key=${inline('client.key')}`,
    ],
  ],
  ['SASL', 'PLAIN', sasl('SASL_PLAINTEXT', 'PLAIN')],
  ['SASL', 'SCRAM-SHA-256', sasl('SASL_PLAINTEXT', 'SCRAM-SHA-256')],
  ['BOTH', 'PLAIN', sasl('SASL_SSL', 'PLAIN')],
  ['BOTH', 'SCRAM-SHA-512', sasl('SASL_SSL', 'SCRAM-SHA-512')],
])('listener %s is read with %s', { timeout: 300_000 }, async ([listener, , lines], context) => {
  expect(await read(context, listener, lines)).toEqual(['{"id": 1}']);
});

test("the broker's host name is checked, unless the file says not to", async (context) => {
  await expect(read(context, 'TLS', TLS, 'localhost')).rejects.toThrow('ALTNAME');
  const anyName = 'ssl.endpoint.identification.algorithm=';
  expect(await read(context, 'TLS', [...TLS, anyName], 'localhost')).toHaveLength(1);
  await expect(
    read(context, 'TLS', [...TLS, anyName, 'ssl.truststore.location=stranger.crt']),
  ).rejects.toThrow('not accepted');
});

test.for([
  ['TLS', 'no TLS', [], 'needs --kafka-config'],
  ['PLAINTEXT', 'TLS', TLS, 'security.protocol is SSL'],
  ['TLS', 'no authority', ['security.protocol=SSL'], 'certificate of its issuer'],
  ['MUTUAL', 'no certificate', TLS, 'client certificate'],
  [
    'MUTUAL',
    "a stranger's certificate",
    [...TLS, 'ssl.certificate.location=stranger.crt', 'ssl.key.location=stranger.key'],
    'client certificate',
  ],
  [
    'MUTUAL',
    "another's key",
    [...TLS, 'ssl.certificate.location=client.crt', 'ssl.key.location=stranger.key'],
    'belongs to',
  ],
  [
    'MUTUAL',
    'a wrong PKCS12 password',
    [...TLS, ...store('keystore', 'client.p12', 'bad-s3cret')],
    'check ssl.keystore.password',
  ],
  ['MUTUAL', 'no JKS key password', [...TLS, ...store('keystore', 'client.jks')], 'ssl.key.password'],
  [
    'TLS',
    'a wrong JKS password',
    [...TLS, ...store('truststore', 'trust.jks', 'bad-s3cret')],
    'check ssl.truststore.password',
  ],
  ['SASL', 'no SASL', [], 'needs --kafka-config'],
  ['PLAINTEXT', 'SASL', sasl('SASL_PLAINTEXT', 'PLAIN'), 'does not use SASL'],
  ['SASL', 'a wrong PLAIN password', sasl('SASL_PLAINTEXT', 'PLAIN', 'bad-s3cret'), 'user name or password'],
  [
    'BOTH',
    'a wrong SCRAM password',
    sasl('SASL_SSL', 'SCRAM-SHA-512', 'bad-s3cret'),
    'user name or password',
  ],
  [
    'SASL',
    'a mechanism that is off',
    sasl('SASL_PLAINTEXT', 'SCRAM-SHA-512'),
    'does not offer SASL SCRAM-SHA-512',
  ],
])('listener %s with %s says what to mend, and no secret', async ([listener, , lines, advice], context) => {
  const { message, help } = await read(context, listener, lines).catch((error) => error);
  expect(`${message} ${help}`).toContain(advice);
  expect(`${message} ${help}`).not.toContain('s3cret');
});

test('run and status need nothing but the file, and run does without a group that it may not join', async (context) => {
  const { addresses, brokers } = await secured(context);
  const authorization = `Basic ${btoa('ann:registry-s3cret')}`;
  const registry = await startRegistry({ authorization });
  const { id } = registry.register('E', {
    type: 'record',
    name: 'E',
    fields: [{ name: 'id', type: 'long' }],
  });
  // The run cannot end before the group has refused it, because its schema is held back until then.
  let release;
  const refused = new Promise((resolve) => (release = resolve));
  const registryUrl = await proxyTo(registry.url, (_, forward) => refused.then(forward));
  const topic = await createTopic(brokers);
  await produce(brokers, topic, [{ value: framed(id, Buffer.of(2)) }]);
  const project = scratch({
    'mappings/t.map': `SOURCE s TOPIC '${topic}'; EVENT E (id BIGINT); TABLE t (id BIGINT); FROM E EMIT id;`,
  });
  const file = config([
    ...sasl('SASL_SSL', 'SCRAM-SHA-512'),
    ...[
      `bootstrap.servers=${addresses.BOTH}`,
      `schema.registry.url=${registryUrl}`,
      'basic.auth.user.info=ann:registry-s3cret',
    ],
  ]);
  const { AclResourceTypes, AclOperationTypes, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
  const rule = {
    ...{
      resourceType: AclResourceTypes.GROUP,
      resourceName: 'closed',
      resourcePatternType: ResourcePatternTypes.LITERAL,
    },
    ...{
      principal: 'User:ann',
      host: '*',
      operation: AclOperationTypes.ALL,
      permissionType: AclPermissionTypes.DENY,
    },
  };
  await withAdmin(brokers, async (admin) => {
    await admin.createAcls({ acl: [rule] });
    await expect.poll(async () => (await admin.describeAcls(rule)).resources).toHaveLength(1);
  });

  const running = startCli(project, [
    'run',
    '--until-caught-up',
    '--kafka-config',
    file,
    '--group',
    'closed',
  ]);
  await expect.poll(() => running.output.stderr).toContain('GROUP_AUTHORIZATION_FAILED');
  release();
  const run = await running.exited;
  expect(run).toMatchObject({ status: 0, stderr: expect.stringContaining('1 event, 1 row') });
  expect(run.stderr).toMatch(
    /GROUP_AUTHORIZATION_FAILED for group closed, so this process reads every partition/,
  );
  const status = await cli(project, 'status', '--kafka-config', file, '--format', 'json');
  expect(JSON.parse(status.stdout).tables).toMatchObject([{ rows: 1, lag: 0 }]);
  expect(JSON.stringify([run, status])).not.toContain('s3cret');
});
