import { expect } from 'vitest';
import { cli } from './cli.ts';

/** The rows that `eventfold query` prints. */
export async function queryRows(dir: string, sql: string) {
  const { status, stdout, stderr } = await cli(dir, 'query', sql, '--format', 'json');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}
