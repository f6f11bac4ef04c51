// Module hooks that put a double in the place of each module which needs Parquet, DuckDB or a real timer.
// A double may import the module that it stands for.
const DOUBLES = {
  'iceberg/catalog/open.js': 'surroundings.js',
  'parquet/writer.js': 'surroundings.js',
  'tables/maintenance/hold.js': 'surroundings.js',
  'tables/stored-data.js': 'stored-data.js',
  'tables/unique/key-reader.js': 'key-reader.js',
  'tables/erasure/stored-keys.js': 'stored-keys.js',
  'runtime/rebuild/stored-origins.js': 'stored-origins.js',
};

export async function resolve(specifier, context, nextResolve) {
  const resolved = await nextResolve(specifier, context);
  const double = DOUBLES[resolved.url.split('/dist/src/').at(-1)];
  const url = double && new URL(double, import.meta.url).href;
  return url && url !== context.parentURL ? { ...resolved, url } : resolved;
}
