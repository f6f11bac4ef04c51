// Loading the compiler's 150 modules takes longer than checking a project, so the build joins them into the one
// that every command imports. The model stays outside, because its error classes must exist only once.
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const pathOf = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

function resolveId(specifier, importer) {
  if (!importer) return null;
  if (/^[a-z@]/.test(specifier)) return { id: specifier, external: true };
  if (!specifier.includes('../model/')) return null;
  return { id: `../model/${basename(specifier, '.ts')}.js`, external: true };
}

await build({
  input: pathOf('src/project/compile-project.ts'),
  platform: 'node',
  makeAbsoluteExternalsRelative: false,
  plugins: [{ name: 'keep-packages-and-model-outside', resolveId }],
  output: { file: pathOf('dist/src/project/compile-project.js'), format: 'esm' },
});
