import { createHmac } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, scratch, startCli } from '../support/cli.ts';

const SECRET = 'correct horse battery staple';

test('a hash is keyed by a secret that must be there, must stay the same, and is stored nowhere', async () => {
  const dir = scratch({
    'mappings/a.map':
      "SOURCE s ARCHIVE; EVENT E (email STRING); TABLE t (person STRING); FROM E EMIT person = keyed_hash(email, 'people');",
    'a.jsonl': '{"email": "é@example.com"}\n',
    'b.jsonl': '{"email": "b@example.com"}\n',
  });
  const ingest = (file, secret) =>
    startCli(dir, ['ingest', file], secret && { EVENTFOLD_SECRET_PEOPLE: secret }).exited;
  for (const secret of [undefined, 'short'])
    expect(await ingest('a.jsonl', secret)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('needs the secret EVENTFOLD_SECRET_PEOPLE'),
    });
  expect(existsSync(join(dir, '.eventfold/warehouse/t'))).toBe(false);
  expect(await ingest('a.jsonl', SECRET)).toMatchObject({ status: 0 });
  expect(await ingest('b.jsonl', `${SECRET}!`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is not the secret'),
  });

  const rebuilt = await startCli(dir, ['rebuild', '--since', '2000-01-01'], {
    EVENTFOLD_SECRET_PEOPLE: `${SECRET}!`,
  }).exited;
  expect(rebuilt).toMatchObject({ status: 2, stderr: expect.stringContaining('is not the secret') });

  const hash = createHmac('sha256', SECRET).update('é@example.com').digest('hex');
  expect((await cli(dir, 'query', 'select person from t', '--format', 'csv')).stdout).toBe(
    `person\n${hash}\n`,
  );
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(
    files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(SECRET)),
  ).toEqual([]);
});
