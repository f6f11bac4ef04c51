// What the server runs in a query process: whatever needs the compiler, or handles a client's or a producer's text.
export { declaredTables } from '../../query/sandbox/declared-tables.ts';
export { lineage, mappings, validPlan } from './project.ts';
export { rejects } from './rejects.ts';
export { tryMappings } from './playground.ts';
