// Binding saved queries takes less time than loading the modules for it, so the build joins them into one, as it does
// the compiler. DuckDB's client is required, not imported: an import scans its hundred files for their exports.
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const CLIENT = '@duckdb/node-api';
const REQUIRED_CLIENT = 'required-client.cjs';

const pathOf = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

function resolveId(specifier, importer) {
  if (!importer) return null;
  if (specifier === CLIENT && importer !== REQUIRED_CLIENT) return REQUIRED_CLIENT;
  if (/^[a-z@]/.test(specifier)) return { id: specifier, external: true };
  if (!specifier.includes('../model/')) return null;
  return { id: `../model/${basename(specifier, '.ts')}.js`, external: true };
}

const load = (id) => (id === REQUIRED_CLIENT ? `module.exports = require('${CLIENT}');` : null);

await build({
  input: pathOf('src/gate/query-child.ts'),
  platform: 'node',
  makeAbsoluteExternalsRelative: false,
  treeshake: { moduleSideEffects: false },
  plugins: [{ name: 'keep-packages-and-model-outside', resolveId, load }],
  output: { file: pathOf('dist/src/gate/query-child.js'), format: 'esm', codeSplitting: false },
});
