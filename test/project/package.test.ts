import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';

test('the files that the package lists are enough for init and compile --target ts', () => {
  const { files, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
  const dir = scratch({});
  for (const path of [...files, 'package.json']) cpSync(path, join(dir, path), { recursive: true });
  symlinkSync(resolve('node_modules'), join(dir, 'node_modules'), 'junction');
  const run = (...args) =>
    execFileSync(process.execPath, [bin.eventfold, ...args], { cwd: dir, encoding: 'utf8' });
  run('init', 'shop');
  expect(run('--project', 'shop', 'compile', '--target', 'ts', '--out', 'out')).toContain('adapter.ts');
});
