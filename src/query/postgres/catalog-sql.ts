// Recognises a query of PostgreSQL's catalog, and respells what DuckDB's dialect lacks.
import { CATALOG_FUNCTIONS, CATALOG_TABLES } from './catalog-schema.ts';
import { tokensOf, type SqlToken } from './tokens.ts';

const CATALOG_SCHEMAS = ['pg_catalog', 'information_schema'];
const OWN_FUNCTIONS = new Set(CATALOG_FUNCTIONS.map((definition) => definition.replace(/\(.*/s, '')));

export function readsCatalog(tokens: SqlToken[]): boolean {
  return tokens.some(({ word }, at) => {
    const next = tokens[at + 1]?.word;
    if (next === '.' && CATALOG_SCHEMAS.includes(word)) return true;
    if (next === '(')
      return (
        OWN_FUNCTIONS.has(word) && /^(?:pg_|version$|current_setting$|current_database$|to_reg)/.test(word)
      );
    return Object.hasOwn(CATALOG_TABLES, word) && ['from', 'join'].includes(tokens[at - 1]?.word ?? '');
  });
}

/** In a pattern, `?` stands for any token, `'` for a string and `$` for a parameter. */
const RESPELLINGS: [pattern: string, replace: (texts: string[]) => string[]][] = [
  ['pg_catalog .', () => []],
  ['information_schema .', () => ['information', '.']],
  ['operator ( ? )', ([, , sign]) => [sign!]],
  // DuckDB's function of this name is barred.
  ['pg_get_viewdef', () => ['pg_get_ruledef']],
  ['collate ?', () => []],
  ["' :: regclass", ([name]) => ['to_regclass', '(', name!, ')']],
  ['cast ( ? as regclass )', ([, , name]) => ['to_regclass', '(', name!, ')']],
  ['$ :: regclass', ([name]) => ['to_regclass', '(', name!, ')']],
  [':: char', () => ['::', 'text']],
];

function fits({ word }: SqlToken, part: string): boolean {
  return part === '?' || (part === '$' ? word.startsWith('$') : word === (part === "'" ? '' : part));
}

export function inDuckDbDialect(sql: string): string {
  let tokens = tokensOf(sql);
  // What each token was joined to stays joined, since an operator may be of several tokens.
  const isJoined = new Set(tokens.filter((token, at) => tokens[at - 1]?.end === token.start));
  for (const [pattern, replace] of RESPELLINGS) {
    const parts = pattern.split(' ');
    const next: SqlToken[] = [];
    for (let at = 0; at < tokens.length;) {
      const found = tokens.slice(at, at + parts.length);
      const matches = found.length === parts.length && found.every((token, i) => fits(token, parts[i]!));
      if (matches)
        next.push(
          ...replace(found.map(({ text }) => text)).map((text) => ({ text, word: text, start: 0, end: 0 })),
        );
      else next.push(tokens[at]!);
      at += matches ? parts.length : 1;
    }
    for (const [at, token] of next.entries())
      if (isJoined.has(token) && next[at - 1]?.end !== token.start) isJoined.delete(token);
    tokens = next;
  }
  return tokens.map((token) => (isJoined.has(token) ? token.text : ` ${token.text}`)).join('');
}
