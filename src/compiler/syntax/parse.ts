import { tokenize } from '../../../grammar/lexer.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { syntaxError } from '../diagnostics/syntax-codes.ts';
import type { MapFile, Statement } from './ast.ts';
import { attempt } from './attempt.ts';
import { buildExpr } from './build-expr.ts';
import { buildStatement } from './build-statement.ts';
import { spanOf } from './cst.ts';
import type { ExprSyntax } from './expr-ast.ts';
import { statementEnd } from './split.ts';

export function parseMapFile(path: string, text: string): { file: MapFile; diagnostics: Diagnostic[] } {
  const { tokens } = tokenize(text);
  const statements: Statement[] = [];
  const diagnostics: Diagnostic[] = [];
  for (let start = 0; start < tokens.length;) {
    const own = tokens.slice(start, statementEnd(tokens, start));
    start += own.length;
    const { cst, failure } = attempt('statement', own);
    if (cst) {
      statements.push(buildStatement(path, cst, diagnostics));
    } else {
      const at = spanOf(path, own[failure.index] ?? own.at(-1)!);
      diagnostics.push(syntaxError('unexpected-token', at, `expected ${failure.expected}`));
      statements.push({ kind: 'broken', keyword: undefined, at });
    }
  }
  return { file: { path, text, statements }, diagnostics };
}

export function parseExpression(text: string): { expr: ExprSyntax | undefined; diagnostics: Diagnostic[] } {
  const file = 'expression';
  const { cst, failure } = attempt('expression', tokenize(text).tokens);
  if (cst) return { expr: buildExpr(file, cst), diagnostics: [] };
  const at = { file, line: 1, column: 1, endLine: 1, endColumn: 1 };
  return {
    expr: undefined,
    diagnostics: [syntaxError('unexpected-token', at, `expected ${failure.expected}`)],
  };
}
