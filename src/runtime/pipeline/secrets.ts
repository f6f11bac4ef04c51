// A table remembers a fingerprint of each secret that has keyed its hashes. Under another secret one person would silently become two.
import { scryptSync } from 'node:crypto';
import { MIN_SECRET_LENGTH, secretVariable } from '../../compiler/functions/support/secrets.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { childrenOf, type Expr } from '../../model/expr.ts';
import type { Table, Source } from '../../model/plan.ts';
import { everyExpressionOf } from '../../model/rules.ts';
import { jsonProperty, PROPERTY } from '../../tables/format.ts';
import type { TablePair } from '../../tables/table-pair.ts';

function variablesIn(expr: Expr): string[] {
  const name = expr.op === 'call' && expr.name === 'keyed_hash' ? expr.args[1] : undefined;
  return [
    ...(name?.op === 'literal' ? [secretVariable(name.value as string)] : []),
    ...childrenOf(expr).flatMap(variablesIn),
  ];
}

/** The fingerprints that the table is to have. Fails if a secret is missing, or is not the one that `stored` was keyed with. */
export function fingerprintsOf(
  table: Table,
  sources: Source[],
  stored: IcebergTable | undefined,
): Record<string, string> {
  const { name, mappings } = table;
  const known = stored ? jsonProperty<Record<string, string>>(stored, PROPERTY.secrets, {}) : {};
  const expressions = [
    ...mappings.flatMap(({ rules }) => rules.flatMap(everyExpressionOf)),
    ...sources.flatMap(({ name, typeBy }) =>
      table.sources.includes(name) && typeBy.kind === 'expr' ? [typeBy.expr] : [],
    ),
  ];
  for (const variable of new Set(expressions.flatMap(variablesIn))) {
    const secret = process.env[variable] ?? '';
    if (secret.length < MIN_SECRET_LENGTH)
      throw new UserError(
        `table ${name} needs the secret ${variable}, of ${MIN_SECRET_LENGTH} characters or more`,
        'make one with `openssl rand -hex 32`, and keep it: hashes match only under the same',
      );
    // Anyone who reads the table can read this, so it is slow to try guesses against.
    const fingerprint = scryptSync(secret, variable, 9).toString('base64url');
    if ((known[variable] ??= fingerprint) !== fingerprint)
      throw new UserError(
        `${variable} is not the secret that the hashes in table ${name} were made with`,
        'set that one; to change a secret, give keyed_hash a new name for it, and run `eventfold rebuild`',
      );
  }
  return known;
}

export async function recordSecrets(pair: TablePair, table: Table, sources: Source[]): Promise<void> {
  const changeOf = (main: IcebergTable): { properties: Record<string, unknown> } | undefined => {
    const fingerprints = fingerprintsOf(table, sources, main);
    const isKnown = JSON.stringify(fingerprints) === (main.metadata.properties[PROPERTY.secrets] ?? '{}');
    return isKnown ? undefined : { properties: { [PROPERTY.secrets]: fingerprints } };
  };
  if (changeOf(pair.opened.main)) await pair.commit(changeOf);
}
