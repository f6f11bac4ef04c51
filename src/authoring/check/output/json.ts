// `--format json`. Scripts rely on these keys.
import { diagnosticJson } from '../../../compiler/diagnostics/render.ts';
import type { Finding } from '../finding.ts';
import type { Report } from '../report.ts';

function entryOf(finding: Finding): object {
  const { table, owner = null, chain = [] } = finding;
  const links = chain.map(({ kind, text, at }) => ({ kind, text, ...at }));
  return { ...diagnosticJson(finding), ...(table !== undefined && { table, owner, chain: links }) };
}

export function asJson({ findings, allowed, changes, commands, compared }: Report): string {
  const body = {
    diagnostics: findings.map(entryOf),
    ...((compared.length > 0 || allowed.length > 0) && {
      allowed: allowed.map(entryOf),
      changes: changes.map((change) => ({ ...change, owner: change.owner ?? null })),
      commands: commands.map(({ command }) => command),
    }),
  };
  return JSON.stringify(body, null, 2);
}
