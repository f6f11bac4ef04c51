// Follows docs/tutorial.md: runs each `sh` block, makes the edit of each `diff` block, and looks for each `text` block in the last output.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { ROOT, scratch } from '../support/cli.ts';

const GIT_USER = {
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

/** `env` has a PATH with `eventfold` on it. */
export async function followTutorial(env) {
  const dir = scratch();
  const map = join(dir, 'mappings/orders.map');
  const blocks = [
    ...readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms),
  ];
  expect(blocks.length).toBeGreaterThan(20);
  let output = '';
  for (const [, kind, text] of blocks) {
    if (kind === 'sh') {
      const finished = promisify(execFile)('sh', ['-ec', text], { cwd: dir, env: { ...env, ...GIT_USER } });
      output = (await finished.catch(({ message, stdout }) => expect.fail(message + stdout))).stdout;
    } else if (kind === 'diff') {
      const without = (sign: string) =>
        text
          .split('\n')
          .flatMap((line) => (line.startsWith(sign) ? [] : line.slice(1)))
          .join('\n');
      const before = readFileSync(map, 'utf8');
      expect(before).toContain(without('+'));
      writeFileSync(map, before.replace(without('+'), without('-')));
    } else expect(output.replaceAll('\r', '')).toContain(text.trim());
  }
}
