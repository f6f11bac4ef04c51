import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pythonCode } from '../../support/python.ts';
import { rideServer } from '../rides.ts';

const served = rideServer({ pgPort: 0, token: 'full', readerToken: 'read' });
const urlWith = (password) => served.postgresUrl.replace('//', `//analyst:${password}@`);

function psql(context, password, ...commands) {
  if (process.env.CI !== 'true' && spawnSync('psql', ['--version']).error) context.skip('needs psql');
  const args = [
    '--no-psqlrc',
    '--no-align',
    urlWith(password),
    ...commands.flatMap((command) => ['--command', command]),
  ];
  return new Promise((resolve) => execFile('psql', args, (_, stdout, stderr) => resolve({ stdout, stderr })));
}

test.for(['values', 'cursors', 'failures', 'zones', 'settings', 'reflection', 'described'])(
  'from Python: %s',
  async (name, context) => {
    const code = readFileSync(new URL('clients.py', import.meta.url), 'utf8');
    expect(await pythonCode(context, code, { args: [name, urlWith('full')] })).toBe('passed\n');
  },
);

test('psql lists and describes tables and views', async (context) => {
  const commands = [
    '\\d',
    '\\dt+',
    '\\dv',
    '\\dn',
    '\\l',
    '\\du',
    '\\d+ driver_ride_activity',
    '\\d ride_latest',
    'show tables',
  ];
  const { stdout, stderr } = await psql(context, 'full', ...commands);
  expect(stderr).toBe('');
  for (const line of [
    'main|driver_ride_activity|table|',
    'main|ride_latest|view|',
    'eventTime|timestamp with time zone||not null',
    'state|text',
    'NULL until the ride',
  ])
    expect(stdout).toContain(line);
});

test('time filters as Superset writes them are understood, and an error after one keeps its place', async (context) => {
  const time = "TO_TIMESTAMP('2026-01-02 03:04:05.000006', 'YYYY-MM-DD HH24:MI:SS.US')";
  const { stdout, stderr } = await psql(
    context,
    'full',
    `SELECT ${time}, to_date('2026-01-02', 'YYYY-MM-DD'), 'to_date(''2026-01-02'', ''YYYY-MM-DD'')'`,
    "SELECT to_date('2026-01-02', 'YYYY-DD-MM')",
    "SELECT to_date('2026-01-02','YYYY-MM-DD'), nope",
  );
  expect(stdout).toContain("2026-01-02 03:04:05.000006+00|2026-01-02|to_date('2026-01-02', 'YYYY-MM-DD')");
  expect(stderr).toContain('to_date does not exist');
  const [line, pointer] = stderr
    .split('\n')
    .slice(stderr.split('\n').findLastIndex((each) => each.startsWith('LINE')));
  expect(pointer.indexOf('^')).toBe(line.indexOf('nope'));
});

test('a zone that is given when connecting is used, or else the client is warned', async (context) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const commands = ['show timezone', "select timestamptz '2026-07-01 23:00:00.5+00'"];
  vi.stubEnv('PGTZ', 'Asia/Kathmandu');
  const used = await psql(context, 'full', ...commands);
  expect(used.stdout).toContain('2026-07-02 04:45:00.5+05:45');
  expect(used.stderr).toBe('');
  vi.stubEnv('PGTZ', 'IST');
  const warned = await psql(context, 'full', ...commands);
  expect(warned.stdout).toContain('2026-07-01 23:00:00.5+00');
  expect(warned.stderr).toMatch(/WARNING: .*IST has several meanings, so timezone stays UTC/);
});

test("a wrong password is refused, and a reader's gives no rejects", async (context) => {
  expect((await psql(context, 'wrong', 'select 1')).stderr).toContain('the password is wrong');
  const count = 'select count(*) from driver_ride_activity_rejects';
  expect((await psql(context, 'full', count)).stdout).toContain('2');
  const { stdout, stderr } = await psql(context, 'read', '\\d', 'show tables', count);
  expect(stdout).toContain('ride_latest');
  expect(stdout).not.toContain('rejects');
  expect(stderr).toContain("the reader's token does not give driver_ride_activity_rejects");
});
