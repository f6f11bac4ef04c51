import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, scratch } from '../../support/cli.ts';
import { sharedData } from '../../support/shared-data.ts';
import { drafted } from './draft.ts';

const sorted = (names: string[]) => names.toSorted();

test('the twelve ride schemas come to the consolidated schema that their authors wrote', async (context) => {
  const path = (name: string) => sharedData(context, `ride-reference/${name}`);
  const { fields } = JSON.parse(readFileSync(path('consolidated/DriverRideActivityRecord.avsc'), 'utf8'));
  const draft = await drafted([path('fragmented'), path('readme-event.jsonl')]);

  expect(sorted(draft.plan.tables[0].columns.map(({ name }) => name))).toEqual(
    sorted(fields.map(({ name }) => name)),
  );
  expect(draft.discriminators.map(({ name, symbols }) => [name, sorted(symbols)])).toEqual(
    fields.filter(({ type }) => type.symbols).map(({ name, type }) => [name, sorted(type.symbols)]),
  );
  expect(Object.fromEntries(draft.blocks.map(({ name, members }) => [name, members]))).toEqual(
    Object.fromEntries(
      fields
        .filter(({ type }) => type[1]?.fields)
        .map(({ name, type }) => [name, type[1].fields.map((each) => each.name)]),
    ),
  );
  expect(draft.text.match(/^FOR /gm)).toHaveLength(1 + 4 + 3);
  expect(draft.rowOf(JSON.parse(readFileSync(path('readme-event.jsonl'), 'utf8')))).toMatchObject({
    eventTime: 1_700_000_000_000_000n,
    rideType: 'SHARED',
    sharedRideAttributes: { passengerCount: 2 },
  });
});

function cdevents(context) {
  const folder = sharedData(context, 'cdevents/conformance');
  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  return { folder, texts: names.map((name) => readFileSync(join(folder, name), 'utf8')) };
}

test('all 48 CDEvents land after infer reads their schemas', async (context) => {
  const { projectDir } = await drafted([sharedData(context, 'cdevents/schemas')]);
  const dir = scratch({ 'all.json': cdevents(context).texts.join('') });
  const run = (...args: string[]) => cli(dir, '--project', projectDir, ...args);
  expect(await run('ingest', 'all.json')).toMatchObject({ status: 0 });
  const sql = `SELECT count(*) AS events, count(DISTINCT (entityType, eventType)) AS types,
    max(pipelinerun.pipelineName) AS pipeline FROM events`;
  const { stdout } = await run('query', sql, '--format', 'json');
  expect(JSON.parse(stdout)).toEqual([{ events: 48, types: 48, pipeline: 'myPipeline' }]);
}, 240_000);

test('all 48 CDEvents make rows after infer reads only the events', async (context) => {
  const { folder, texts } = cdevents(context);
  const { rowOf } = await drafted([folder]);
  const rows = texts.map((text) => rowOf(JSON.parse(text)));
  expect(new Set(rows.map(({ entityType, eventType }) => `${entityType} ${eventType}`)).size).toBe(48);
});

test.for([
  ['apache-avro/schemas', 4],
  ['radar-avro', 50],
  ['confluent-tutorials/avro', 2],
  ['confluent-tutorials/proto', 2],
  ['confluent-tutorials', 3],
  ['cloudevents-envelope/cloudevents.avsc', 1],
  ['cloudevents-envelope/cloudevents.json', 1],
  ['cloudevents-envelope', 2],
])('%s compiles in both layouts', async ([path, least], context) => {
  for (const layout of ['consolidated', 'nested']) {
    const { types } = await drafted([sharedData(context, path)], { layout });
    expect(types.length).toBeGreaterThanOrEqual(least);
  }
});
