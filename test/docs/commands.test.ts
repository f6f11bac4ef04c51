import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findFiles } from '../../src/compiler/project/files.ts';
import { commandsOf, invocationsIn, parsed } from '../cli/program.ts';
import { ROOT } from '../support/cli.ts';

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const pages = findFiles(ROOT, '{README.md,docs/*.md}').map(read);
const { program } = await parsed('--help');

test('every command line in the manual is one that eventfold takes', async () => {
  const blocks = pages.flatMap((text) => text.match(/^```sh\n.*?^```/gms) ?? []);
  const lines = blocks.flatMap((block) => invocationsIn(block.replace(/ \\\n +/g, ' ')));
  expect(lines.length).toBeGreaterThan(30);
  for (const args of lines) expect((await parsed(...args)).stderr, args.join(' ')).toBe('');
});

test('the manual has every command and every flag', () => {
  for (const command of program.commands) expect(read('docs/commands.md')).toContain(`\`${command.name()}`);
  const mentioned = new Set(pages.join().match(/--[a-z\d-]+/g));
  const flags = commandsOf(program).flatMap(({ options }) => options.filter(({ hidden }) => !hidden));
  expect(flags.map(({ long }) => long).filter((flag) => !mentioned.has(flag))).toEqual([]);
});
