import type { TestContext } from 'vitest';
import { tierOf } from '../runner/tiers.js';

/** How many samples a property test takes: a few for a quick answer, and more when the slow tier runs it again. */
export function sampleCount(quick: number, thorough: number) {
  return process.env.EVENTFOLD_TEST_TIERS === 'slow' ? thorough : quick;
}

/** Fails a test that needs an outside tool from the unit tier, even on a machine that happens to have the tool. */
export function forbidInUnitTier({ task }: TestContext, tool: string) {
  if (tierOf(task.file.filepath) !== 'unit') return;
  throw new Error(`a unit test cannot use ${tool}: name its file *.integration.test.ts or *.slow.test.ts`);
}

/** Skips a test that lacks an outside tool. With CI=true it fails instead, since nobody would see the skip. */
export function skipOutsideCi(context: TestContext, reason: string): never {
  if (process.env.CI === 'true') throw new Error(reason);
  return context.skip(reason);
}
