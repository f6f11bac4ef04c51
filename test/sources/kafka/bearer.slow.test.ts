import { execFileSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awsSigner } from '../../../src/base/aws.ts';
import { mskToken } from '../../../src/sources/kafka/bearer.ts';
import { installKafka } from '../../../scripts/kafka-broker.js';
import { needJava } from '../../flink/java.ts';
import { mavenArtifact } from '../../runner/maven-artifacts.js';
import { withAdmin } from '../../support/kafka.ts';
import { numbered } from '../../support/numbered.ts';
import { startOAuthKafka } from '../../support/oauth-kafka.ts';

const WAIT = { timeout: 60_000 };

test('a run outlives several tokens and an outage of their issuer, and doctor names each refusal', async (context) => {
  needJava(context);
  const { brokers, issuer, config } = await startOAuthKafka(12);
  const { start, succeed, send, loaded, topic } = await numbered(brokers, ['--kafka-config', config()]);
  const running = start('run');
  while (issuer.issued < 6) {
    const { issued } = issuer;
    await send(10);
    await loaded();
    await expect.poll(() => issuer.issued, WAIT).toBeGreaterThan(issued);
  }
  expect(running.output.stderr).not.toContain('warning');

  issuer.isDown = true;
  await expect.poll(() => running.output.stderr, WAIT).toMatch(/token issuer at \S+ answers 503/);
  await send(10);
  issuer.isDown = false;
  await loaded();
  running.child.kill('SIGTERM');
  expect(await running.exited).toMatchObject({ status: 0 });
  expect(await succeed('doctor')).toMatch(
    /^ok +brokers: .*OAUTHBEARER\nok +source s: 3 partitions.*\nok +group/m,
  );

  const printed = [running.output.stderr];
  async function refusal(...args: string[]) {
    const { status, stdout, stderr } = await start(...args).exited;
    expect(status).toBeGreaterThan(0);
    printed.push(stdout + stderr);
    return stdout + stderr;
  }
  config('bad-s3cret');
  expect(await refusal('doctor')).toMatch(/failed +brokers: .*401 with no token\n.*client id, secret/);
  expect(await refusal('run')).toContain('401 with no token');
  config();
  issuer.audience = 'another';
  expect(await refusal('doctor')).toMatch(/refused the token.*\n.*audience/);
  issuer.audience = 'kafka';

  const { AclResourceTypes, AclOperationTypes, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
  const rule = {
    resourcePatternType: ResourcePatternTypes.LITERAL,
    principal: 'User:loader',
    host: '*',
    operation: AclOperationTypes.DESCRIBE,
    permissionType: AclPermissionTypes.ALLOW,
  };
  await withAdmin(brokers, async (admin) => {
    const group = { ...rule, resourceType: AclResourceTypes.GROUP, resourceName: 'g' };
    await admin.createAcls({
      acl: [{ ...rule, resourceType: AclResourceTypes.TOPIC, resourceName: topic }, group],
    });
    await expect.poll(async () => (await admin.describeAcls(group)).resources).toHaveLength(1);
  });
  expect(await refusal('doctor', '--group', 'g')).toMatch(
    /failed +source s: .*TOPIC_AUTHORIZATION_FAILED.*\n.*\nfailed +group: .*GROUP_AUTHORIZATION_FAILED/,
  );
  expect(printed.join()).not.toMatch(/s3cret|eyJ/);
}, 300_000);

test("MSK's token is that of AWS's own library", async (context) => {
  needJava(context);
  const library = mavenArtifact(
    'software.amazon.msk:aws-msk-iam-auth:2.4.0:jar:all',
    'b758405bd032d0aa3579eabe3fc3344da7003d723c4bb687767924450da7bbfd',
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = {
    AWS_ACCESS_KEY_ID: 'AKIDTEST',
    AWS_SECRET_ACCESS_KEY: 'a/secret+',
    AWS_SESSION_TOKEN: 'a+session/token=',
    AWS_REGION: 'eu-west-2',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const classPath = [library, await installKafka()].flat().join(delimiter);
  const printed = execFileSync('java', ['-cp', classPath, join(import.meta.dirname, 'MskToken.java')], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  function partsOf(token: string) {
    const url = new URL(Buffer.from(token, 'base64url').toString());
    return { ...Object.fromEntries(url.searchParams), 'User-Agent': 'any', at: url.origin + url.pathname };
  }
  const theirs = partsOf(printed.trim());
  const signedAt = new Date(theirs['X-Amz-Date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  expect(
    partsOf(
      await mskToken(awsSigner({ service: 'kafka-cluster', region: 'eu-west-2' }), 'eu-west-2', signedAt),
    ),
  ).toEqual(theirs);
});
