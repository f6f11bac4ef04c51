import type { CstNode } from 'chevrotain';
import { tokenize } from '../../grammar/lexer.ts';
import type { MapFile } from '../compiler/syntax/ast.ts';
import { parseMapFile } from '../compiler/syntax/parse.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import { layOut } from './layout.ts';
import { styleStatements } from './style.ts';
import { toPhrases } from './words.ts';

/** A map file's text in the house style, with the line ends that it had. A file with syntax errors comes back as it is. */
export function formatMap(path: string, saved: string): { text: string; diagnostics: Diagnostic[] } {
  const trees: CstNode[] = [];
  const { file, diagnostics } = parseMapFile(path, saved.replace(/\r\n?/g, '\n'), (tree) => trees.push(tree));
  if (diagnostics.length > 0) return { text: saved, diagnostics };
  const { statements, below } = toPhrases(trees, tokenize(file.text).comments);
  const text = layOut(styleStatements(statements).concat(below));
  // The result is about to replace someone's work, so a bug here must not go unnoticed.
  if (meaningOf(parseMapFile(path, text).file) !== meaningOf(file)) {
    throw new Error(`formatting would change the meaning of ${path}`);
  }
  return { text: /^[^\n]*\r\n/.test(saved) ? text.replaceAll('\n', '\r\n') : text, diagnostics };
}

function meaningOf({ statements }: MapFile): string {
  return JSON.stringify(statements, (key, value: unknown) => (key === 'at' ? undefined : value));
}
