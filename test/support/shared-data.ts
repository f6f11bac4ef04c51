import { join } from 'node:path';
import type { TestContext } from 'vitest';

/** A path among the public schemas and events that are kept outside the repository. Skips the test without them. */
export function sharedData(context: TestContext, path: string) {
  const root = process.env.EVENTFOLD_TEST_DATA;
  if (!root) context.skip('set EVENTFOLD_TEST_DATA to the folder of public test data');
  return join(root!, path);
}
