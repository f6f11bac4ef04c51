import type { Definition } from './definition.ts';
import { FIRST } from './definitions/first.ts';

export const GROUPS: { title: string; definitions: Definition[] }[] = [{ title: 'All', definitions: FIRST }];

const BY_NAME = new Map(GROUPS.flatMap((group) => group.definitions).map((one) => [one.name, one]));

export const FUNCTION_NAMES = [...BY_NAME.values()].filter((one) => !one.syntax).map((one) => one.name).sort();

/** A function, as someone wrote its name. */
export function findFunction(name: string): Definition | undefined {
  const definition = BY_NAME.get(name.toLowerCase());
  return definition?.syntax ? undefined : definition;
}

/** The function or operator of a `call` node. */
export function definitionOf(name: string): Definition {
  const definition = BY_NAME.get(name);
  if (!definition) throw new Error(`${name} has no definition`);
  return definition;
}
