// The tasks that the server runs in a query process: whatever needs the compiler, or handles text from a client or a
// producer.
import { standInForSecrets } from '../../compiler/functions/support/secrets.ts';
import type { RejectsOptions, RejectsSummary } from '../../runtime/rejects/rejects.ts';

export { declaredTables } from '../../query/sandbox/declared-tables.ts';
export { lineage, mappings, ruleStatus, validPlan } from './project.ts';
export { tryMappings } from './playground.ts';
export { tryStored } from './try-stored.ts';

/** Summarises the rejects of one table. */
export async function rejects(options: RejectsOptions): Promise<RejectsSummary & { warnings: string[] }> {
  // This import is lazy because it loads the decoders, which most tasks do not need.
  const { summarizeRejects } = await import('../../runtime/rejects/rejects.ts');
  const warnings: string[] = [];
  const [summary] = await summarizeRejects({ ...options, warn: (message) => void warnings.push(message) });
  return { ...summary!, warnings };
}

standInForSecrets();
