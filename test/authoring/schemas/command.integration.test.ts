import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pullSchemas } from '../../../src/authoring/schemas/pull.ts';
import { pushSchemas } from '../../../src/authoring/schemas/push.ts';
import { findFiles } from '../../../src/compiler/project/files.ts';
import { loadPlan } from '../../../src/compiler/project/load.ts';
import { registryClient } from '../../../src/schemas/registry/client.ts';
import { RegistryRefusal } from '../../../src/schemas/registry/requests.ts';
import { planOf, record } from '../../compiler/check/project.ts';
import { proto3 } from '../../decode/proto-writer.ts';
import { cli, scratch } from '../../support/cli.ts';
import { startRegistry } from '../../support/registry.ts';

const version = (name, ...fields) =>
  record(name, Object.fromEntries(fields.map((field) => [field, 'int'])), { namespace: 'a' });

async function setUp(clauses: string, files = {}) {
  const registry = await startRegistry();
  const dir = scratch({
    'mappings/t.map': `SOURCE s ${clauses}; TABLE t (n INT); FROM * EMIT n = 1;`,
    ...files,
  });
  async function pull(request = {}) {
    const { files: written } = await pullSchemas(registryClient(registry), { projectDir: dir, ...request });
    return written.map(({ path }) => path.replace('mappings/', ''));
  }
  return { ...registry, dir, pull };
}

test("a pull takes every version of its topics' subjects, and then has nothing to do", async () => {
  const { register, dir, pull } = await setUp("TOPIC MATCHING 'r[12]' SCHEMAS 's/*.avsc'");
  register('r1-value', version('A', 'x'));
  register('r1-value', version('A', 'x', 'y'));
  register('r2-a.B', version('B', 'x'));
  for (const subject of ['r1-key', 'r1-old-value', 'r3-value', 'a.C']) register(subject, version('C'));
  expect(await pull({ latest: true, dryRun: true })).toEqual(['s/r1-value.v2.avsc', 's/r2-a.B.v1.avsc']);
  expect(await pull()).toEqual(['s/r1-value.v1.avsc', 's/r1-value.v2.avsc', 's/r2-a.B.v1.avsc']);
  expect(loadPlan(dir).sources[0].types.map(({ name, versions }) => [name, versions.length])).toEqual([
    ['A', 2],
    ['B', 1],
  ]);
  expect(await pull()).toEqual([]);
});

test('a new version goes beside the file that the project has, and becomes the current one', async () => {
  const files = { 'mappings/s/order.avsc': JSON.stringify(version('A', 'x', 'y'), null, 4) };
  const { register, dir, pull } = await setUp("SCHEMAS 's/*.avsc'", files);
  for (const fields of ['x', 'xy', 'xyz']) register('a.A', version('A', ...fields));
  expect(await pull()).toEqual(['s/order.v3.avsc']);
  expect(loadPlan(dir).sources[0].types[0].versions.at(-1).file).toBe('mappings/s/order.v3.avsc');
});

test('versions of a JSON Schema with no title share a folder, which names their type', async () => {
  const { register, dir, pull } = await setUp("TOPIC 't' SCHEMAS 's/**/*.json'");
  for (const name of 'ab')
    register('t-value', { properties: { [name]: { type: 'string' } } }, { schemaType: 'JSON' });
  expect(await pull()).toEqual(['s/t-value/v1.json', 's/t-value/v2.json']);
  expect(loadPlan(dir).sources[0].types).toMatchObject([{ name: 't-value', versions: [{}, {}] }]);
});

test('an import is kept up to date at its path, unless it was edited', async () => {
  const { register, dir, pull } = await setUp("TOPIC 't' SCHEMAS 's/*.proto'");
  function publish(number: number) {
    register('part', proto3(`message Part { int32 f${number} = ${number}; }`), { schemaType: 'PROTOBUF' });
    register(
      't-value',
      proto3(`import "lib/part.proto"; message E { Part p = 1; int32 f${number} = ${number + 1}; }`),
      {
        schemaType: 'PROTOBUF',
        references: [{ name: 'lib/part.proto', subject: 'part', version: number }],
      },
    );
  }
  const part = join(dir, 'mappings/s/lib/part.proto');
  for (const number of [1, 2]) {
    publish(number);
    expect(await pull()).toEqual([`s/t-value.v${number}.proto`, 's/lib/part.proto']);
  }
  writeFileSync(part, proto3('message Part { bool mine = 9; }'));
  publish(3);
  await expect(pull()).rejects.toThrow(/part.proto is there already/);
  expect(await pull({ force: true })).toEqual(['s/t-value.v3.proto', 's/lib/part.proto']);
  expect(readFileSync(part, 'utf8')).toContain('f3');
});

test('names from the registry stay inside the folder', async () => {
  const { register, dir, pull } = await setUp("SCHEMAS 's/*.proto'");
  register('p', proto3('message P {}'), { schemaType: 'PROTOBUF' });
  const references = [{ name: '../../../p.proto', subject: 'p', version: 1 }];
  register('../up', proto3('message E {}'), { schemaType: 'PROTOBUF', references });
  await pull({ subject: ['*up'] });
  expect(findFiles(dir, '**/*.proto')).toEqual(['mappings/s/_._up.v1.proto', 'mappings/s/p.proto']);
});

test('a push registers under the level that the table asks for, and a refused one changes nothing', async () => {
  const client = registryClient(await startRegistry());
  async function push(columns: string, clauses = '', request = {}) {
    const plan = planOf(
      `SOURCE s TOPIC 'in'; EVENT E (id INT NOT NULL); TABLE t (${columns}) ${clauses}; FROM E EMIT ...;`,
    );
    const pushed = [];
    for await (const each of pushSchemas(client, plan, request)) pushed.push(each);
    return pushed[0];
  }
  expect(await push('id INT', '', { dryRun: true })).toMatchObject({ outcome: 'accepted' });
  expect(await client.subjects()).toEqual([]);
  expect(await push('id INT')).toMatchObject({ outcome: 'registered', subject: 't', version: 1 });
  expect(await push('id INT')).toMatchObject({ outcome: 'unchanged', level: undefined });
  expect(await push('id BIGINT', 'COMPATIBILITY FORWARD')).toMatchObject({ outcome: 'incompatible' });
  expect(await client.level('t')).toBe('FULL_TRANSITIVE');
  expect(await push('id BIGINT', 'COMPATIBILITY BACKWARD')).toMatchObject({
    outcome: 'registered',
    version: 2,
  });
  await expect(push('id INT', '', { subject: 'in-value' })).rejects.toThrow(/belongs to the producers/);
});

test.for(['compatibility', 'register'])('a push whose %s request fails puts the level back', async (step) => {
  const registry = await startRegistry();
  const client = registryClient(registry);
  const plan = planOf("SOURCE s TOPIC 'in'; EVENT E (id INT); TABLE t (id INT); FROM E EMIT ...;");
  const refuse = () => Promise.reject(new RegistryRefusal(403, 'forbidden'));
  const push = (failing) => pushSchemas({ ...client, [step]: refuse, ...failing }, plan, {}).next();
  await expect(push({})).rejects.toThrow(/^forbidden$/);
  expect(await client.hasOwnLevel('t')).toBe(false);

  await client.setLevel('t', 'FORWARD');
  await expect(push({})).rejects.toThrow(/^forbidden$/);
  expect(await client.level('t')).toBe('FORWARD');

  const setLevel = (subject, level) => (level === 'FORWARD' ? refuse() : client.setLevel(subject, level));
  await expect(push({ setLevel })).rejects.toThrow('t is left at FULL_TRANSITIVE instead of FORWARD');
});

test('the commands say what they did, and exit 1 for an incompatible schema', async () => {
  const { register, url, dir } = await setUp("TOPIC 'in'");
  register('in-value', version('A', 'x'));
  register('t', record('t', { n: 'string' }));
  expect(await cli(dir, 'schemas', 'pull', '--registry', url)).toEqual({
    status: 0,
    stdout: 'mappings/schemas/in-value.v1.avsc  (in-value, version 1)\n',
    stderr: "1 subject: wrote 1 file\nhelp: add 'schemas/*.avsc' to the SCHEMAS of source s\n",
  });
  writeFileSync(
    join(dir, 'mappings/t.map'),
    "SOURCE s SCHEMAS 'schemas/*.avsc'; TABLE t (n INT); FROM A EMIT n = x;",
  );
  expect(await cli(dir, 'schemas', 'push', '--registry', url)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^t is incompatible with t/),
  });
});
