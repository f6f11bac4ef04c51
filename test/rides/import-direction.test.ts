import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../support/cli.ts';

function cruise(files) {
  const program = join(ROOT, 'node_modules/dependency-cruiser/bin/dependency-cruise.mjs');
  const config = join(ROOT, 'dependency-cruiser.config.js');
  return spawnSync(process.execPath, [program, '--config', config, 'src'], {
    cwd: scratch(files),
    encoding: 'utf8',
    env: { ...process.env, NO_COLOR: '1' },
  });
}

const leaf = 'export type T = 1;';
const importing = (path) => `import type { T as U } from '${path}'; export type T = U;`;

test('the import check passes imports that go down', () => {
  const result = cruise({ 'src/cli/a.ts': importing('../model/b.ts'), 'src/model/b.ts': leaf });
  expect(result.stdout).toContain('2 modules, 1 dependencies');
  expect(result.status).toBe(0);
});

test('the import check fails on each kind of breach, type-only imports included', () => {
  const result = cruise({
    'src/model/up.ts': importing('../query/leaf.ts'),
    'src/model/plan.ts': leaf,
    'src/query/leaf.ts': leaf,
    'src/runtime/across.ts': importing('../query/leaf.ts'),
    'src/editor/a.ts': importing('./b.ts'),
    'src/editor/b.ts': importing('./a.ts'),
    'src/compiler/io.ts': "export { readFile } from 'node:fs/promises';",
    'src/iceberg/plan.ts': importing('../model/plan.ts'),
    'src/unlisted/a.ts': importing('../model/plan.ts'),
    'src/cli/dev.ts': importing('../../test/leaf.ts'),
    'test/leaf.ts': leaf,
  });
  expect(result.status).not.toBe(0);
  expect(result.stdout.match(/(?<=error )[\w-]+: \S+/g)!.sort()).toEqual([
    'compiler-does-no-io: src/compiler/io.ts',
    'every-part-has-a-layer: src/unlisted/a.ts',
    'iceberg-knows-no-kafka-or-mappings: src/iceberg/plan.ts',
    'imports-go-down: src/model/up.ts',
    'no-cycles: src/editor/a.ts',
    'product-needs-no-dev-files: src/cli/dev.ts',
    'runtime-and-query-meet-only-in-the-table: src/runtime/across.ts',
  ]);
});
