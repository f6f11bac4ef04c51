import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, ROOT, scratch } from '../support/cli.ts';
import { parsed } from './program.ts';

const UNSET = 'if it comes from a shell variable, check that it is set';

test.for([
  [['chek'], "unknown command 'chek'", 'did you mean check?'],
  [['load'], "unknown command 'load'", 'see `eventfold --help`'],
  [['help', 'nope'], "unknown command 'nope'", 'see `eventfold --help`'],
  [['chek', '--help'], "unknown command 'chek'", 'did you mean check?'],
  [['help', 'schemas', 'pul'], "unknown command 'pul'", 'did you mean pull?'],
  [['version'], "unknown command 'version'", 'did you mean --version?'],
  [['-v'], "unknown option '-v'", 'did you mean --version?'],
  [['schemas', 'pul'], "unknown command 'pul'", 'did you mean pull?'],
  [['check', '--stict'], "unknown option '--stict'", 'did you mean --strict?'],
  [['schemas', 'push', '-x'], "unknown option '-x'", 'see `eventfold schemas push --help`'],
  [['check', 'a.map'], "unexpected argument 'a.map'", 'see `eventfold check --help`'],
  [['ingest'], 'ingest needs the argument <path>', 'see `eventfold ingest --help`'],
  [['compile'], '--out <dir> is required', 'see `eventfold compile --help`'],
  [['check', '--against'], '--against needs a value', 'see `eventfold check --help`'],
  [['status', '--format', 'csv'], "--format cannot be 'csv'", 'choose one of text, json'],
  [['serve', '--port', 'http'], "--port cannot be 'http'", 'give a whole number from 0 to 65535'],
  [['ingest', 'a.json', '--warehouse', ''], '--warehouse is empty', UNSET],
  [['serve', '--token', ''], '--token is empty', UNSET],
  [['schemas', 'pull', '--subject', 'a', ''], '--subject is empty', UNSET],
  [['ingest', ''], 'an argument is empty', UNSET],
])('%j is refused with what to do', async ([args, message, help]) => {
  expect(await parsed(...args)).toMatchObject({
    flags: undefined,
    stderr: `error: ${message}\nhelp: ${help}\n`,
  });
});

test('a wrong variable is named, an empty one is unset, and none changes what a file is taken for', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('EVENTFOLD_PORT', 'eighty');
  vi.stubEnv('EVENTFOLD_WAREHOUSE', '');
  vi.stubEnv('EVENTFOLD_TYPE', 'Order');
  expect((await parsed('serve')).stderr).toContain("error: EVENTFOLD_PORT cannot be 'eighty'\n");
  // Kubernetes sets this for a service named eventfold.
  vi.stubEnv('EVENTFOLD_PORT', 'tcp://127.0.0.1:80');
  expect((await parsed('serve')).flags).toMatchObject({ port: 8080 });
  expect((await parsed('ingest', 'a.json')).flags).toEqual({ project: '.' });
});

test('a list may be repeated, have commas or be empty, as the workflow of init gives it', async () => {
  const { flags } = await parsed('check', '--allow', 'a,b', '--allow', '', '--allow', 'c\na');
  expect(flags.allow).toEqual(['a', 'b', 'c']);
});

test.for([
  ['run', '--commit-interval', 'commitInterval'],
  ['run', '--session-timeout', 'sessionTimeout'],
  ['serve', '--query-timeout', 'queryTimeout'],
  ['maintain', '--retain', 'retain'],
])('%s %s takes a time with its unit', async ([command, flag, key]) => {
  for (const text of ['90s', '1.5M', '90000 ms'])
    expect((await parsed(command, flag, text)).flags[key]).toBe(90_000);
  for (const text of ['90', 'soon', '9999d'])
    expect((await parsed(command, flag, text)).stderr).toMatch(/help: give a time from .* with its unit/);
});

test.skipIf(!existsSync('/dev/full'))('output to a full disk is an error of one line', () => {
  const full = openSync('/dev/full', 'w');
  onTestFinished(() => closeSync(full));
  for (const args of [['query', 'SELECT 1'], ['explain']]) {
    const { status, stderr } = spawnSync(process.execPath, ['dist/src/cli/bin.cjs', ...args], {
      cwd: ROOT,
      stdio: ['ignore', full, 'pipe'],
      encoding: 'utf8',
    });
    expect({ status, stderr }).toEqual({
      status: 2,
      stderr: 'error: cannot write the result: the disk is full\n',
    });
  }
});

test("a file's rejects lead to replay, and git sees no table", async () => {
  const dir = scratch({
    'mappings/t.map': 'SOURCE s; EVENT E (n INT); TABLE t (n INT); FROM E EMIT n;',
    'e.jsonl': '{"n": 1}\n{"n": "two"}\n',
  });
  expect((await cli(dir, 'ingest', 'e.jsonl')).stderr).toMatch(/at record 2: [^]*eventfold rejects t\n/);
  const { stdout, stderr } = await cli(dir, 'rejects', 't');
  expect(stdout).toMatch(/e\.jsonl record 2: .*\n +\{"n": "two"\}\n$/);
  expect(stderr).toContain('`eventfold replay`');

  expect(existsSync(join(dir, '.eventfold/warehouse/t'))).toBe(true);
  execFileSync('git', ['init', '--quiet'], { cwd: dir });
  const status = execFileSync('git', ['status', '--short'], { cwd: dir, encoding: 'utf8' });
  expect(status).toBe('?? e.jsonl\n?? mappings/\n');
});
