// The stand-in answers the three calls that the client makes, as AWS documents them.
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { avro, glueFramed, PLACED } from '../../decode/payloads.ts';
import { cli, scratch, startCli } from '../../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { listenOnLoopback } from '../../support/loopback.ts';

const ID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const VERSION = {
  SchemaDefinition: JSON.stringify(PLACED),
  DataFormat: 'AVRO',
  Status: 'AVAILABLE',
  VersionNumber: 1,
};

async function startGlue(topic) {
  const signatures = [];
  const server = createServer(async (request, response) => {
    const { SchemaVersionId, SchemaId, NextToken } = await json(request);
    signatures.push(request.headers.authorization);
    const isKnown = SchemaVersionId === ID || SchemaId?.SchemaName === topic;
    const reply = {
      'AWSGlue.GetSchemaVersion': isKnown && VERSION,
      'AWSGlue.ListSchemaVersions': isKnown && { Schemas: [{ VersionNumber: 1 }] },
      'AWSGlue.ListSchemas': NextToken
        ? { Schemas: [{ SchemaName: topic }] }
        : { Schemas: [], NextToken: 'next' },
    }[request.headers['x-amz-target']];
    response.writeHead(reply ? 200 : 400).end(JSON.stringify(reply || { __type: 'EntityNotFoundException' }));
  });
  const env = { AWS_ENDPOINT_URL_GLUE: `http://${await listenOnLoopback(server)}`, AWS_REGION: 'eu-west-1' };
  return { signatures, env: { ...env, AWS_ACCESS_KEY_ID: 'AKID', AWS_SECRET_ACCESS_KEY: 'secret' } };
}

test("Glue's framing is read, compressed or not, and its schemas are pulled", async (context) => {
  const brokers = kafkaBrokers(context);
  const topic = await createTopic(brokers);
  const body = avro(PLACED, { id: 7, city: 'York' });
  const values = [
    glueFramed(ID, body),
    glueFramed(ID, body, true),
    glueFramed(ID.replace('0f', 'aa'), body),
    glueFramed(ID, body, true).subarray(0, 21),
  ];
  await produce(
    brokers,
    topic,
    values.map((value) => ({ value })),
  );
  const { env, signatures } = await startGlue(topic);
  const dir = scratch({
    'mappings/a.map': `SOURCE s TOPIC '${topic}' SCHEMAS 'schemas/*.avsc'; TABLE t (id BIGINT, city STRING); FROM * EMIT ...;`,
  });
  const eventfold = (...args) => startCli(dir, [...args, '--registry', 'glue://shop'], env).exited;

  expect(await eventfold('schemas', 'pull')).toMatchObject({ status: 0 });
  expect(readdirSync(join(dir, 'mappings/schemas'))).toHaveLength(1);
  expect(await eventfold('run', '--until-caught-up', '--brokers', brokers)).toMatchObject({ status: 0 });
  const sql = 'select _offset, city from t union all select _offset, reason from t_rejects order by 1';
  expect((await cli(dir, 'query', sql, '--format', 'csv')).stdout).toBe(
    '_offset,city\n0,York\n1,York\n2,unknown_schema\n3,undecodable\n',
  );
  for (const signature of signatures)
    expect(signature).toMatch(/^AWS4-HMAC-SHA256 Credential=AKID\/\d+\/eu-west-1\/glue\//);
  expect(await eventfold('schemas', 'push')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('only read'),
  });
});
