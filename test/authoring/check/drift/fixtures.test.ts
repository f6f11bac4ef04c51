// Each folder is a change from before.map to after.map, which marks what is found with `-- expect code…`.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CHANGE_CODES, DRIFT_CODES } from '../../../../src/compiler/diagnostics/catalogue.ts';
import { compareVersions } from '../../../../src/authoring/check/drift/compare.ts';
import { fullText } from '../../../../src/authoring/check/output/github.ts';
import { compileFiles } from '../../../../src/compiler/project/compile-project.ts';
import { findFiles } from '../../../../src/compiler/project/files.ts';

const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));
const cases = findFiles(FIXTURES, '*/after.map').map(dirname);
const read = (path) => readFileSync(join(FIXTURES, path), 'utf8');
const compiled = (path) => compileFiles([path], { glob: (pattern) => findFiles(FIXTURES, pattern), read });

function compared(name) {
  const after = compiled(`${name}/after.map`);
  expect(after.diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return compareVersions(compiled(`${name}/before.map`), after, 'main');
}

function expected(name) {
  return read(`${name}/after.map`)
    .split('\n')
    .flatMap((line, index) => {
      const [, codes, place = `${name}/after.map:${index + 1}`] =
        /-- expect (.+?)(?: in (\S+))?$/.exec(line) ?? [];
      return codes?.split(' ').map((code) => `${place} ${code}`) ?? [];
    });
}

test.each(cases)('%s', (name) => {
  const { findings, changes } = compared(name);
  const found = [...findings, ...changes].map(({ file, line, code }) => `${file}:${line} ${code}`);
  expect(found.sort()).toEqual(expected(name).sort());
  // An archive has no owner.
  for (const { table, owner } of findings) if (table && table !== 's_archive') expect(owner).toBe('@shop');
});

test('every rule that compares two versions has a fixture', () => {
  const shown = new Set(cases.flatMap(expected).map((entry) => entry.split(' ')[1]));
  // These need a registry or a warehouse: see test/authoring/check.
  expect(Object.keys({ ...DRIFT_CODES, ...CHANGE_CODES }).filter((code) => !shown.has(code))).toEqual([
    ...['unknown-registered-type', 'version-rejected', 'unknown-subject', 'superseded-mappings'],
    ...[
      'key-encoding-changed',
      'topics-moved',
      'unregistered-table',
      'nearby-registered-type',
      'not-deployed',
      'publishing-changed',
    ],
  ]);
});

test('the wording', async () => {
  const entries = cases.map((name) => {
    const { findings, changes } = compared(name);
    const lines = [...findings.map(fullText), ...changes.map(({ code, message }) => `${code}: ${message}`)];
    return [name, ...lines].join('\n').replaceAll('\n', '\n  ');
  });
  await expect(`${entries.join('\n')}\n`).toMatchFileSnapshot('fixtures/wording.txt');
});
