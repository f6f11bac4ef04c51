import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkProject } from '../../src/gate/check.ts';
import { loadPlan } from '../../src/project/load.ts';
import { openTableStore } from '../../src/warehouse/open.ts';
import { scratch } from '../support/cli.ts';
import { codesOf } from './project.ts';

const project = (columns) =>
  scratch({
    'mappings/a.map': `SOURCE s; EVENT A (id INT NOT NULL, tags STRUCT(n INT)[]);
      TABLE t (${columns}); FROM A EMIT ...; FOR A IGNORE *;`,
  });
const deploy = (warehouse, dir) => openTableStore(warehouse, loadPlan(dir).tables[0]);
const check = (deployed, projectDir) => checkProject({ projectDir, deployed, allow: ['unfilled-column'] });
const FIRST = 'id INT NOT NULL, tags STRUCT(n INT)[]';

test.each([
  [FIRST, [], [], true],
  [`${FIRST}, more STRING`, [], ['column-added'], true],
  ['id INT NOT NULL, tags STRUCT(n BIGINT)[]', ['breaks-old-readers'], [], true],
  ['key INT NOT NULL WAS id, tags STRUCT(n INT)[]', ['breaks-old-readers'], [], true],
  ['id INT NOT NULL', ['column-dropped'], [], false],
  ['id DOUBLE NOT NULL, tags STRUCT(n INT)[]', ['column-narrowed'], [], false],
])('check and run agree on %s', async (columns, findings, changes, runs) => {
  const warehouse = scratch();
  await deploy(warehouse, project(FIRST));
  const files = readdirSync(warehouse, { recursive: true });
  const report = await check(warehouse, project(columns));
  expect([codesOf(report.findings), codesOf(report.changes)]).toEqual([findings, changes]);
  expect(readdirSync(warehouse, { recursive: true })).toEqual(files);
  expect(await deploy(warehouse, project(columns)).then(Boolean, () => false)).toBe(runs);
});

test('an empty warehouse and mappings that the table has left behind are both reported', async () => {
  const [warehouse, old] = [scratch(), project(FIRST)];
  expect(codesOf((await check(warehouse, old)).findings)).toEqual(['not-deployed']);
  await deploy(warehouse, old);
  await deploy(warehouse, project(`${FIRST}, more STRING`));
  expect(codesOf((await check(warehouse, old)).findings)).toEqual(['superseded-mappings']);
});
