import type { Diagnostic } from '../../model/diagnostic.ts';
import { DRIFT_CODES, QUERY_CODES } from './drift-codes.ts';
import { EXPRESSION_CODES } from './expression-codes.ts';
import { FLINK_CODES } from './flink-codes.ts';
import { STATEMENT_CODES } from './statement-codes.ts';
import { SYNTAX_CODES } from './syntax-codes.ts';
import { TEST_CODES } from './test-codes.ts';

/** Every diagnostic. A code keeps its meaning for good, and is never given to another mistake. */
export const CATALOGUE = {
  ...SYNTAX_CODES,
  ...STATEMENT_CODES,
  ...EXPRESSION_CODES,
  ...TEST_CODES,
  ...QUERY_CODES,
  ...DRIFT_CODES,
  ...FLINK_CODES,
} as const satisfies Record<string, { severity: Diagnostic['severity']; summary: string }>;

export type Code = keyof typeof CATALOGUE;
