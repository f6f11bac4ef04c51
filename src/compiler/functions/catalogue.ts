// Every function and operator, in the groups and the order of docs/functions.md.
import type { FunctionDefinition } from './definition.ts';
import { ARITHMETIC } from './definitions/arithmetic.ts';
import { COMPARISON } from './definitions/comparison.ts';
import { ENCODED } from './definitions/encoded.ts';
import { JSON_FUNCTIONS } from './definitions/json.ts';
import { LISTS } from './definitions/lists.ts';
import { LOGIC } from './definitions/logic.ts';
import { PATTERNS } from './definitions/patterns.ts';
import { ROUNDING } from './definitions/rounding.ts';
import { TEXT } from './definitions/text.ts';
import { TIME } from './definitions/time.ts';

export const GROUPS: { title: string; definitions: FunctionDefinition[] }[] = [
  { title: 'Logic, NULL and headers', definitions: LOGIC },
  { title: 'Comparison', definitions: COMPARISON },
  { title: 'Numbers', definitions: [...ARITHMETIC, ...ROUNDING] },
  { title: 'Text', definitions: TEXT },
  { title: 'Patterns', definitions: PATTERNS },
  { title: 'Time', definitions: TIME },
  { title: 'Lists and maps', definitions: LISTS },
  { title: 'JSON', definitions: JSON_FUNCTIONS },
  { title: 'Encoded values', definitions: ENCODED },
];

const BY_NAME = new Map(GROUPS.flatMap((group) => group.definitions).map((one) => [one.name, one]));

/** The names of the functions, without the operators. */
export const FUNCTION_NAMES = [...BY_NAME.values()]
  .filter((one) => !one.syntax)
  .map((one) => one.name)
  .sort();

export function takesLambda({ signatures }: FunctionDefinition): boolean {
  return signatures.some(({ params }) => params.includes('lambda'));
}

export const LAMBDA_FUNCTION_NAMES = FUNCTION_NAMES.filter((name) => takesLambda(definitionOf(name)));

/** Finds a function by its name in any letter case. Operators are not found. */
export function findFunction(name: string): FunctionDefinition | undefined {
  const definition = BY_NAME.get(name.toLowerCase());
  return definition?.syntax ? undefined : definition;
}

/** The function or operator of a `call` node. */
export function definitionOf(name: string): FunctionDefinition {
  const definition = BY_NAME.get(name);
  if (!definition) throw new Error(`${name} has no definition`);
  return definition;
}
