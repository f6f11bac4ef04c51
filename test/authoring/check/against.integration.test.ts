import { cpSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkProject } from '../../../src/authoring/check/check.ts';
import { asAnnotations, repositoryPaths } from '../../../src/authoring/check/output/github.ts';
import { asJson } from '../../../src/authoring/check/output/json.ts';
import { asSarif } from '../../../src/authoring/check/output/sarif.ts';
import { fails } from '../../../src/authoring/check/report.ts';
import { rideProject, ROOT, scratch } from '../../support/cli.ts';
import { codesOf, commitAll, COMPLETED, edit, git, renameFare, RIDES, write } from './project.ts';

const check = (projectDir, against = ROOT, allow = []) => checkProject({ projectDir, against, allow });
const linksOf = ({ chain }) => chain.map(({ kind, at }) => `${kind} ${at.file}:${at.line}`);
const MAIN = { code: 'column-now-null', file: RIDES, line: 43, owner: '@example/rides-data' };

describe("a producer's change", () => {
  test('is followed from the field to the saved queries', async () => {
    const dir = rideProject({ 'queries/all.sql': 'SELECT * FROM driver_ride_activity' });
    renameFare(dir);
    const { findings } = await check(dir);
    expect(codesOf(findings)).toEqual(['column-now-null', 'unused-field']);
    expect(findings[0]).toMatchObject({
      ...MAIN,
      help: expect.stringContaining('coalesce(totalFare, fareAmount)'),
    });
    expect(linksOf(findings[0])).toEqual([
      'field mappings/schemas/DriverRideCompletedSharedEvent.v2.avsc:11',
      'mapping mappings/rides.map:43',
      'column mappings/rides.map:16',
      'query queries/all.sql:1',
      'query queries/driver_activity.sql:4',
      'query queries/fares_by_ride_type.sql:5',
      'query queries/ride_latest.sql:2',
    ]);

    write(dir, 'mappings/z.map', /FOR .*;/.exec(findings[0].help)[0]);
    expect((await check(dir)).findings).toEqual([]);
  });

  test('that drops a required mapped field fails at the map, with the same chain', async () => {
    const dir = rideProject();
    edit(dir, COMPLETED, /.*"passengerCount".*\n/, '');
    const [error, ...others] = (await check(dir)).findings;
    expect([error, others]).toMatchObject([{ ...MAIN, code: 'unset-column', line: 40 }, []]);
    expect(error.chain.map(({ text }) => text)).toEqual([
      'DriverRideCompletedSharedEvent.passengerCount is gone',
      expect.stringContaining('FOR *SharedEvent'),
      'driver_ride_activity.sharedRideAttributes.passengerCount',
      'shared_ride_pooling',
    ]);
  });

  test('that drops an unread field passes', async () => {
    const before = rideProject();
    edit(before, COMPLETED, '"fields": [', '"fields": [{ "name": "spare", "type": "int" },');
    expect(await check(rideProject(), before)).toMatchObject({ findings: [], changes: [] });
  });
});

test('a dropped column is reported with the queries that it breaks, though a TEST of it no longer compiles', async () => {
  const dir = rideProject();
  edit(dir, RIDES, '  durationMins INT,\n', '');
  const { findings } = await check(dir);
  expect(codesOf(findings)).toEqual(['column-dropped', 'unknown-field', 'query-unknown-column']);
  expect(linksOf(findings[0]).at(-1)).toBe('query queries/fares_by_ride_type.sql:7');
});

test('--allow accepts drift and warnings, and nothing else', async () => {
  const dir = rideProject();
  renameFare(dir);
  const report = await check(dir, ROOT, ['column-now-null']);
  expect([codesOf(report.allowed), fails(report, false), fails(report, true)]).toEqual([
    ['column-now-null'],
    false,
    true,
  ]);
  expect(fails(await check(dir, ROOT, ['column-now-null', 'unused-field']), true)).toBe(false);
  await expect(check(dir, ROOT, ['unknown-field'])).rejects.toThrow('cannot accept');
  await expect(check(dir, ROOT, ['column-droped'])).rejects.toMatchObject({
    help: 'did you mean column-dropped?',
  });
});

describe('a git ref', () => {
  test('is read for a project deep in a repository, through links, and leaves the clone as it is', async () => {
    const top = scratch();
    const dir = join(top, 'teams/data [é]');
    cpSync(rideProject(), dir, { recursive: true });
    renameSync(join(dir, 'mappings/schemas'), join(top, 'schemas'));
    symlinkSync('../../../schemas', join(dir, 'mappings/schemas'));
    commitAll(top);
    expect(await check(dir, 'main')).toMatchObject({ findings: [], changes: [] });
    edit(dir, COMPLETED, '"fareAmount"', '"totalFare"');
    expect((await check(dir, 'main')).findings[0]).toMatchObject(MAIN);
    expect(git(top, 'status', '--short')).toBe('M schemas/DriverRideCompletedSharedEvent.avsc');
  });

  test("is read with a submodule's schemas as they were", async () => {
    const dir = rideProject();
    commitAll(join(dir, 'mappings/schemas'));
    commitAll(dir);
    renameFare(dir);
    commitAll(join(dir, 'mappings/schemas'));
    expect((await check(dir, 'HEAD')).findings[0]).toMatchObject(MAIN);
  });

  test('takes schemas that git ignores from the disk', async () => {
    const dir = commitAll(rideProject({ '.gitignore': '*.avsc' }));
    edit(dir, RIDES, 'durationMins INT', 'durationMins BIGINT');
    expect(codesOf((await check(dir, 'HEAD')).findings)).toEqual(['breaks-old-readers']);
  });

  test('from before the project has nothing to break', async () => {
    const dir = commitAll(scratch());
    cpSync(rideProject(), dir, { recursive: true });
    expect(await check(dir, 'HEAD')).toMatchObject({
      findings: [],
      changes: [{ code: 'table-added' }, { code: 'archive-added' }],
    });
  });

  test('that a shallow clone lacks gets a command that fetches it', async () => {
    const origin = commitAll(commitAll(rideProject()));
    git(origin, 'switch', '--create', 'work');
    const dir = scratch();
    git(dir, 'clone', '--depth=1', `file://${origin}`, '.');
    for (const ref of ['origin/main', 'HEAD~1']) {
      const { message, help } = await check(dir, ref).catch((error) => error);
      expect(message).toContain('shallow');
      git(dir, .../`git (.*?)`/.exec(help)[1].split(' '));
      expect((await check(dir, ref)).findings).toEqual([]);
    }
    await expect(check(dir, 'main')).rejects.toMatchObject({ help: 'did you mean origin/main?' });
  });

  test('that is none says so', async () => {
    const dir = rideProject();
    rmSync(join(dir, 'queries'), { recursive: true });
    await expect(check(dir, 'main')).rejects.toThrow('git finds no repository');
    commitAll(dir);
    await expect(check(dir, '--all')).rejects.toThrow('neither a folder nor a commit');
    await expect(check(dir, '')).rejects.toThrow('is empty');
    await expect(check(dir, scratch())).rejects.toThrow('holds no project');
  });
});

test('JSON, annotations and SARIF carry the finding, its owner and its chain', async () => {
  const top = commitAll(scratch());
  const dir = join(top, 'a,b c');
  cpSync(rideProject(), dir, { recursive: true });
  renameFare(dir);
  edit(dir, RIDES, 'SHARED, SCHEDULED)', 'SHARED, SCHEDULED, PREMIUM)');
  const report = await check(dir, ROOT, ['unused-field']);
  const pathOf = repositoryPaths(dir);

  const json = JSON.parse(asJson(report));
  expect(json).toMatchObject({
    diagnostics: [{ ...MAIN, table: 'driver_ride_activity' }],
    allowed: [{ code: 'unused-field' }],
    changes: [{ code: 'symbol-added', line: 15, owner: MAIN.owner }],
  });
  expect(json.diagnostics[0].chain[0]).toMatchObject({ kind: 'field', line: 11, column: 16, endColumn: 25 });

  expect(asAnnotations(report, pathOf).split('\n')).toEqual([
    expect.stringMatching(
      /^::error file=a%2Cb c\/mappings\/rides.map,line=43,.*title=column-now-null::.*%0Aowner: +@example/,
    ),
    expect.stringMatching(/^::notice .*title=unused-field \(allowed\)::/),
    expect.stringMatching(/^::notice .*line=15,.*::rideType now has PREMIUM$/),
    expect.stringMatching(/^eventfold diff --against /),
    expect.stringMatching(/^eventfold rebuild driver_ride_activity /),
    expect.stringMatching(/^1 error, 0 warnings; 1 allowed; 1 safe change against /),
  ]);

  const [{ tool, results }] = JSON.parse(asSarif(report, pathOf, '1.0.0')).runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual([
    'column-now-null',
    'unused-field',
  ]);
  expect(results).toMatchObject([{ level: 'error' }, { suppressions: [{ kind: 'external' }] }]);
  expect(results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: 'a%2Cb%20c/mappings/rides.map' },
    region: { startLine: 43 },
  });
  expect(results[0].codeFlows[0].threadFlows[0].locations).toHaveLength(6);
});

test('the project itself is refused, and a mistyped branch gets a guess', async () => {
  const projectDir = commitAll(
    scratch({ 'mappings/a.map': 'SOURCE s; EVENT A (n INT); TABLE t (n INT); FROM A EMIT ...;' }),
  );
  await expect(checkProject({ projectDir, against: projectDir })).rejects.toThrow('is the project itself');
  await expect(checkProject({ projectDir, against: 'maim' })).rejects.toMatchObject({
    help: expect.stringContaining('did you mean main?'),
  });
});
