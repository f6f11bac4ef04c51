import type { Diagnostic } from '../../model/diagnostic.ts';

/** A diagnostic as `--format json` shows it. Scripts rely on these keys. */
export function published(diagnostic: Diagnostic): Record<string, string | number | null> {
  const { code, severity, message, file, line, column, endLine, endColumn, help } = diagnostic;
  return { code, severity, message, file, line, column, endLine, endColumn, help: help ?? null };
}
