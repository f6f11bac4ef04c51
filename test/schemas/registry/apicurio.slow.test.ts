import { expect, test } from 'vitest';
import { registryClient } from '../../../src/schemas/registry/client.ts';
import { PLACED, record } from '../../decode/payloads.ts';
import { cli, scratch } from '../../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../../support/kafka.ts';
import { startApicurio, startSerializers } from './apicurio.ts';

const PREFIXED = { 'headers.enabled': false };
const FOUR_BYTES = { ...PREFIXED, 'id-handler': 'io.apicurio.registry.serde.Legacy4ByteIdHandler' };
const CONTENT = { 'use-id': 'contentId' };

test("a topic in each of Apicurio's framings goes from infer to rows, and its table is pushed", async (context) => {
  const brokers = kafkaBrokers(context);
  const { own, compatible } = await startApicurio(context);
  // Two versions with one content, so that a later schema's global id is not its content id.
  const client = registryClient({ url: compatible });
  for (const subject of ['a', 'b'])
    await client.register(subject, {
      schemaType: 'AVRO',
      schema: JSON.stringify(record('Stray', { x: 'int' })),
    });
  const serialize = startSerializers(own);

  async function load(framings, properties = '') {
    const topic = await createTopic(brokers);
    const messages = [];
    for (const settings of framings)
      // An artifact has one format, so only the Avro goes under the topic's own name.
      messages.push(await serialize('avro', topic, settings), await serialize('protobuf', 'other', settings));
    await produce(brokers, topic, messages);
    const dir = scratch({ 'client.properties': properties });
    const places = ['--brokers', brokers, '--registry', own, '--kafka-config', 'client.properties'];
    expect(await cli(dir, 'infer', '--topic', topic, ...places)).toMatchObject({ status: 0 });
    expect(await cli(dir, 'run', '--until-caught-up', ...places)).toMatchObject({ status: 0 });
    const { stdout } = await cli(
      dir,
      'query',
      'select _type, id, count(*) from events group by all order by 2',
      '--format',
      'csv',
    );
    expect(stdout.trim().split('\n').slice(1)).toEqual([
      `Placed,7,${framings.length}`,
      `Paid,8,${framings.length}`,
    ]);
    return dir;
  }
  const dir = await load([{}, CONTENT, PREFIXED, FOUR_BYTES]);
  await load(
    [
      { ...PREFIXED, ...CONTENT },
      { ...FOUR_BYTES, ...CONTENT },
    ],
    'apicurio.registry.use-id=contentId',
  );

  for (const args of [['schemas', 'push'], ['schemas', 'push', '--dry-run'], ['check']]) {
    const { status, stdout, stderr } = await cli(dir, ...args, '--registry', compatible);
    expect(status, `${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  }
  const avro = (schema) => ({ schemaType: 'AVRO', schema: JSON.stringify(schema) });
  await client.register('placed', avro(PLACED));
  await client.setLevel('placed', 'BACKWARD');
  const verdictOn = (fields) => client.compatibility('placed', avro(record('Placed', fields)));
  expect([await verdictOn({ id: 'long' }), await verdictOn({ id: 'long', more: 'int' })]).toMatchObject([
    { isCompatible: true },
    { isCompatible: false },
  ]);
}, 300_000);
