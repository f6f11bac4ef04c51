// With `EVENT * (…)`, a message of a type that nobody declared still has fields, so `FROM *` can take it.
// In the plan, all such messages are of one more type, named `*`.
import { matchesWildcard } from '../../base/wildcard.ts';
import { UNDECLARED, type EventType } from '../../model/plan.ts';
import { keeps } from '../../model/reads.ts';
import type { CheckedSource } from './context.ts';
import type { MappedTable } from './mappings.ts';

/** Keeps the type `*` only if some rule takes it, and all such rules compile with the common fields alone. */
export function settleUndeclared(checked: CheckedSource, tables: MappedTable[]): void {
  const { source, undeclared } = checked;
  if (undeclared === undefined) return;
  const mappedUndeclared = tables.flatMap(({ mapped }) =>
    [...mapped].filter(([{ type }]) => type === undeclared),
  );
  const declared = source.types.filter((type) => type !== undeclared);
  const allCompile = mappedUndeclared.every(([, { rules, statements }]) => rules.length === statements.size);
  // Under PAYLOAD the common fields are the envelope's, and a row of those alone would lose the event.
  const keepsEvent =
    !source.payload ||
    declared.length === 0 ||
    mappedUndeclared.every(([, { rules }]) =>
      rules.every((rule) => rule.action !== 'emit' || keeps(rule, 'payload') || keeps(rule, 'message')),
    );
  if (mappedUndeclared.length > 0 && allCompile && keepsEvent) {
    keepNamesRouted(declared);
    undeclared.wireValues.push(UNDECLARED);
    return;
  }
  source.types = declared;
  for (const { table, mapped, types } of tables) {
    table.mappings = table.mappings.filter((each) => each.source !== source.name || each.type !== UNDECLARED);
    for (const [type] of mappedUndeclared) mapped.delete(type);
    const namesakes = types.byName.get(UNDECLARED)?.filter(({ type }) => type !== undeclared);
    types.byName.set(UNDECLARED, namesakes ?? []);
  }
}

/**
 * Adds each type's names to its wire values. Those are tried first, so the wire value `*` would otherwise match
 * instead.
 */
function keepNamesRouted(types: EventType[]): void {
  const values = types.flatMap(({ wireValues }) => wireValues.map((value) => value.toLowerCase()));
  const literals = new Set(values);
  const patterns = values.filter((value) => value.includes('*')).map(matchesWildcard);
  const isTaken = (name: string): boolean => literals.has(name) || patterns.some((matches) => matches(name));
  for (const type of types) {
    const names = new Set([type.name, type.fullName, ...type.aliases]);
    type.wireValues.push(...[...names].filter((name) => !isTaken(name.toLowerCase())));
  }
}
