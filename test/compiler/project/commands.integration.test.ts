import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, ROOT, scratch } from '../../support/cli.ts';

const SOUND = 'SOURCE s;\nEVENT A (id STRING, spare INT);\nTABLE t (\n  id STRING\n);\nFROM A EMIT ...;\n';
const project = (text) => scratch({ 'mappings/a.map': text });
const read = (dir, path = 'mappings/a.map') => readFileSync(join(dir, path), 'utf8');

describe('check', () => {
  test('says in one line that all is well', async () => {
    expect(await cli(ROOT, 'check', '--strict')).toEqual({
      status: 0,
      stdout: 'No problems in 12 event types and 1 table.\n',
      stderr: '',
    });
  });

  test('fails on a warning only with --strict', async () => {
    const dir = project(SOUND);
    const stdout = expect.stringMatching(/^warning\[unused-field\][^]*\n0 errors, 1 warning\.\n$/);
    expect(await cli(dir, 'check')).toMatchObject({ status: 0, stdout });
    expect(await cli(dir, 'check', '--strict')).toMatchObject({ status: 1, stdout });
  });

  test('reports syntax errors and other errors in one run, as JSON', async () => {
    const { status, stdout } = await cli(
      project(`${SOUND}FOR A SET id = nope;\nFROM A EMT id;`),
      'check',
      '--format',
      'json',
    );
    expect(status).toBe(1);
    expect(JSON.parse(stdout).diagnostics).toEqual([
      expect.objectContaining({ code: 'unknown-field', line: 7 }),
      {
        code: 'misspelt-keyword',
        severity: 'error',
        message: '`EMT` is not a keyword',
        file: 'mappings/a.map',
        line: 8,
        column: 8,
        endLine: 8,
        endColumn: 11,
        help: 'did you mean EMIT?',
      },
    ]);
  });

  test('cannot run outside a project', async () => {
    expect(await cli(scratch(), 'check')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('eventfold init'),
    });
  });
});

describe('fmt', () => {
  test("this repository's mappings are formatted", async () => {
    expect(await cli(ROOT, 'fmt', '--check', 'mappings', 'templates')).toMatchObject({ status: 0 });
  });

  test('rewrites what it can and leaves a broken file alone; --check writes nothing', async () => {
    const dir = scratch({ 'mappings/a.map': 'into  t', 'mappings/b.map': 'into  5' });
    expect(await cli(dir, 'fmt', '--check', 'mappings/a.map')).toMatchObject({
      status: 1,
      stdout: 'mappings/a.map needs `eventfold fmt`.\n',
    });
    expect(read(dir)).toBe('into  t');
    expect(await cli(dir, 'fmt')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('mappings/b.map has syntax errors'),
    });
    expect([read(dir), read(dir, 'mappings/b.map')]).toEqual(['INTO t;\n', 'into  5']);
  });

  test("keeps a file's permissions, whatever the umask", async () => {
    const dir = project('into  t');
    const file = join(dir, 'mappings/a.map');
    chmodSync(file, 0o666);
    await cli(dir, 'fmt');
    expect([read(dir), statSync(file).mode & 0o777]).toEqual(['INTO t;\n', 0o666]);
  });

  test('refuses a file of another kind', async () => {
    expect(await cli(scratch({ 'a.sql': '' }), 'fmt', 'a.sql')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('not a .map file'),
    });
  });
});

describe('init', () => {
  test('makes a project in which every step that it prints works', async () => {
    const parent = scratch();
    const { stdout } = await cli(parent, 'init', 'new one');
    expect(stdout).toContain("cd 'new one'");
    const steps = [...stdout.matchAll(/^ {2}eventfold (.*)$/gm)].map(([, step]) => step.split(' '));
    let last;
    for (const step of [['check', '--strict'], ...steps]) {
      last = await cli(join(parent, 'new one'), ...step);
      expect(last, step.join(' ')).toMatchObject({ status: 0 });
    }
    expect(last.stdout).toMatch(/COLLECTED[^]*nobody home[^]*neighbour/);
  });

  test('keeps an existing .gitignore', async () => {
    const dir = scratch({ '.gitignore': 'mine' });
    expect(await cli(dir, 'init')).toMatchObject({ status: 0 });
    expect(read(dir, '.gitignore')).toBe('mine');
  });

  test('--ci gives a project the workflow alone, once', async () => {
    const dir = scratch({ 'mappings/mine.map': 'mine' });
    expect(await cli(dir, 'init', '--ci')).toMatchObject({ status: 0 });
    expect(read(dir, '.github/workflows/eventfold.yml')).toContain('eventfold check');
    expect(existsSync(join(dir, 'queries'))).toBe(false);
    expect(await cli(dir, 'init', '--ci')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('already'),
    });
  });

  test.each(['mappings/mine.map', 'events/parcels.jsonl'])('writes nothing beside %s', async (path) => {
    const dir = scratch({ [path]: 'mine' });
    expect(await cli(dir, 'init')).toMatchObject({ status: 2, stderr: expect.stringContaining('already') });
    expect([read(dir, path), existsSync(join(dir, 'queries'))]).toEqual(['mine', false]);
  });
});
