// What `eventfold test` prints, as text or as JSON.
import { diagnosticJson, renderDiagnostics, type RenderOptions } from '../../compiler/diagnostics/render.ts';
import { counted } from '../../base/wording.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { TestResult } from './run.ts';

interface TestReport {
  /** Mistakes in the mappings. If there are any, no test has run. */
  errors: Diagnostic[];
  results: TestResult[];
}

export function reportAsText(
  { errors, results }: TestReport,
  texts: ReadonlyMap<string, string>,
  options: RenderOptions,
): string {
  const diagnostics = [...errors, ...results.flatMap(({ failures }) => failures)];
  const rendered = renderDiagnostics(diagnostics, texts, options);
  if (errors.length > 0) {
    return `${rendered}\n\nNo test was run: the mappings have ${counted(errors.length, 'error')}.`;
  }
  if (results.length === 0) {
    return `No tests. Add one to a .map file:\n  TEST 'what it shows' GIVEN EventType {"field": 1} EXPECT column = 1;`;
  }
  const failed = results.filter(({ failures }) => failures.length > 0).length;
  const passed = `${counted(results.length - failed, 'test')} passed`;
  return failed === 0 ? `${passed}.` : `${rendered}\n\n${passed}, ${failed} failed.`;
}

export function reportAsJson({ errors, results }: TestReport): string {
  const tests = results.map(({ test: { title, table, at }, failures }) => ({
    title,
    table,
    file: at.file,
    line: at.line,
    passed: failures.length === 0,
    failures: failures.map(diagnosticJson),
  }));
  return JSON.stringify({ tests, diagnostics: errors.map(diagnosticJson) }, null, 2);
}
