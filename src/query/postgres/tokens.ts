// Splits SQL into tokens without DuckDB, so that the server's thread can tell a statement's kind.
export interface SqlToken {
  text: string;
  /** A name in lower case and without its quotes, or a sign. A string has none. */
  word: string;
  start: number;
  end: number;
}

/** No part can backtrack far: a quote that is not closed takes the rest of the text. */
const TOKEN =
  /\s+|--[^\n\r]*|\/\*|[eE]'|['"]|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$|\$?[\p{L}\p{N}_][\p{L}\p{N}_$]*|::|!?~\*?~?\*?|[^]/uy;

function endOfQuote(sql: string, from: number, quote: string, hasEscapes: boolean): number {
  for (let at = from; at < sql.length; at++) {
    if (hasEscapes && sql[at] === '\\') at++;
    else if (sql[at] === quote && sql[++at] !== quote) return at;
  }
  return sql.length;
}

/** Comments nest. */
function endOfComment(sql: string, from: number): number {
  let at = from;
  for (let depth = 1; depth > 0 && at < sql.length; at++) {
    const step = Number(sql.startsWith('/*', at)) - Number(sql.startsWith('*/', at));
    depth += step;
    at += Math.abs(step);
  }
  return at;
}

export function tokensOf(sql: string): SqlToken[] {
  const tokens: SqlToken[] = [];
  for (let start = 0, end; start < sql.length; start = end) {
    TOKEN.lastIndex = start;
    const [first] = TOKEN.exec(sql)!;
    end = start + first.length;
    if (first === '/*') end = endOfComment(sql, end);
    if (first === '/*' || /^(?:\s|--)/.test(first)) continue;
    let word = first.toLowerCase();
    if (/['"]$/.test(first)) {
      end = endOfQuote(sql, end, first.at(-1)!, first.length > 1);
      word = first === '"' ? sql.slice(start + 1, end - 1).replaceAll('""', '"') : '';
    } else if (/^\$\D*\$$|^\$\D.*\$$/.test(first)) {
      const closing = sql.indexOf(first, end);
      end = closing < 0 ? sql.length : closing + first.length;
      word = '';
    }
    tokens.push({ text: sql.slice(start, end), word, start, end });
  }
  return tokens;
}
