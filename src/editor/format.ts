import { tokenize } from '../../grammar/lexer.ts';
import type { MapFile } from '../compiler/syntax/ast.ts';
import { MAX_MAP_CHARACTERS } from '../compiler/syntax/limits.ts';
import { parseMapFile } from '../compiler/syntax/parse.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import { UserError } from '../model/errors.ts';
import { layOut } from './layout.ts';
import { styleStatements } from './style.ts';
import { attachComments, toPhrase, type Phrase, type Word } from './words.ts';

/** A map file's text in the house style, with the line ends that it had. A file with syntax errors comes back as it is. */
export function formatMap(path: string, saved: string): { text: string; diagnostics: Diagnostic[] } {
  const { text, meaning, diagnostics } = restyle(path, saved.replace(/\r\n?/g, '\n'));
  if (diagnostics.length > 0) return { text: saved, diagnostics };
  if (text.length > MAX_MAP_CHARACTERS) {
    throw new UserError(
      `formatting would take ${path} past the greatest length of a map file`,
      'split it into several files',
    );
  }
  // The result is about to replace someone's work, so a bug here must not go unnoticed.
  if (meaning !== undefined && meaningOf(parseMapFile(path, text).file) !== meaning) {
    throw new Error(`formatting would change the meaning of ${path}`);
  }
  return { text: /^[^\n]*\r\n/.test(saved) ? text.replaceAll('\n', '\r\n') : text, diagnostics };
}

/** Gives only text, so that the trees can be freed before the result is parsed. `meaning` comes with a change. */
function restyle(path: string, saved: string): { text: string; meaning?: string; diagnostics: Diagnostic[] } {
  const statements: Phrase[] = [];
  const words: Word[] = [];
  const { file, diagnostics } = parseMapFile(path, saved, (tree) => statements.push(toPhrase(tree, words)));
  if (diagnostics.length > 0) return { text: saved, diagnostics };
  const below = attachComments(words, /--|\/\*/.test(saved) ? tokenize(file.text).comments : []);
  const text = layOut(styleStatements(statements).concat(below));
  return { text, meaning: text === file.text ? undefined : meaningOf(file), diagnostics };
}

function meaningOf({ statements }: MapFile): string {
  return JSON.stringify(statements, (key, value: unknown) => (key === 'at' ? undefined : value));
}
