// Finds the names that a query gives to its own columns, tables and CTEs. No completion may replace those.
export const NAME = String.raw`(?:[\p{L}_][\p{L}\p{N}_]*|"[^"]+")`;

const WORD = String.raw`[\p{L}\p{N}_]`;
const CTE_AS = String.raw`\bas\s*(?:not\s+)?(?:materialized\s*)?`;
const DECLARED = new RegExp(String.raw`\bas\s+(${NAME})|(${NAME})\s+${CTE_AS}\(`, 'giu');
const AFTER_DECLARING_WORD = new RegExp(String.raw`\b(?:as|with|recursive)\s+${WORD}*$`, 'iu');
const AFTER_BRACKET_AND_COMMA = new RegExp(String.raw`\)\s*,\s*${WORD}*$`, 'u');
const BEFORE_CTE_BODY = new RegExp(`${CTE_AS}$`, 'iu');
/** A token that may end a value, and the word after it. */
const PAIR = new RegExp(String.raw`((?<!${WORD})${WORD}+|[)\]}'"])\s+(?=(${WORD}+))`, 'gu');

/** The keywords that a column or a table follows. */
const LEADING = new Set(
  `all and between by case describe distinct else exclude from glob having ilike in join like not on or pivot qualify
  select summarize then to unpivot using when where`.split(/\s+/),
);

/** Empties texts and takes out comments, whose words and brackets are not SQL. */
const codeOf = (sql: string): string =>
  sql.replace(/'[^']*'|--.*|\/\*[^]*?\*\//g, (found) => (found.startsWith("'") ? "''" : ' '));

/** The words that follow a value or a table's name, each of which is an alias or a keyword. */
function wordsAfterValues(code: string): { word: string; end: number }[] {
  return [...code.matchAll(PAIR)]
    .filter(([, before]) => !LEADING.has(before!.toLowerCase()))
    .map(({ 0: all, 2: word, index }) => ({ word: word!, end: index + all.length + word!.length }));
}

function followsCte(code: string): boolean {
  const close = AFTER_BRACKET_AND_COMMA.exec(code)?.index ?? -1;
  for (let at = close, depth = 0; at >= 0; at--) {
    depth += Number(code[at] === ')') - Number(code[at] === '(');
    if (depth === 0) return BEFORE_CTE_BODY.test(code.slice(0, at));
  }
  return false;
}

/** Whether the text's last word can only be a new name. */
export function endsInNewName(sql: string): boolean {
  const code = codeOf(sql);
  return AFTER_DECLARING_WORD.test(code) || followsCte(code);
}

/** Whether the text's last word is an alias without AS, or else a keyword. */
export function endsAfterValue(sql: string): boolean {
  const code = codeOf(sql);
  return wordsAfterValues(code).at(-1)?.end === code.length;
}

/** Some keywords are among them, which does no harm. */
export function ownNamesOf(sql: string): string[] {
  const code = codeOf(sql);
  return [
    ...[...code.matchAll(DECLARED)].map(([, alias, cte]) => (alias ?? cte)!),
    ...wordsAfterValues(code).map(({ word }) => word),
  ];
}
