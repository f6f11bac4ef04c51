// BI tools write a time as a call of PostgreSQL's to_timestamp or to_date, which DuckDB lacks. As a literal it prunes files too.
import { tokensOf } from './tokens.ts';

const SPELLINGS = [
  { name: 'to_date', type: 'DATE', format: /^'YYYY-MM-DD'$/i, text: /^'\d{4}-\d\d-\d\d'$/ },
  {
    name: 'to_timestamp',
    type: 'TIMESTAMPTZ',
    format: /^'YYYY-MM-DD HH24:MI:SS(?:\.US)?'$/i,
    text: /^'\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,6})?'$/,
  },
];

/** The text keeps its length, so an error's position holds for what the client wrote. */
export function withTimeLiterals(sql: string): string {
  const tokens = tokensOf(sql);
  let [result, done] = ['', 0];
  for (const [at, { word, start }] of tokens.entries()) {
    const spelling = SPELLINGS.find(({ name }) => name === word);
    if (!spelling || tokens[at - 1]?.text === '.') continue;
    const [open, text, comma, format, close] = tokens.slice(at + 1, at + 6);
    if (open?.text !== '(' || comma?.text !== ',' || close?.text !== ')') continue;
    if (!spelling.text.test(text!.text) || !spelling.format.test(format!.text)) continue;
    // PostgreSQL drops a fraction that the format does not have.
    if (text!.text.includes('.') && !format!.text.includes('.')) continue;
    result += sql.slice(done, start) + `(${spelling.type} ${text!.text})`.padEnd(close.end - start);
    done = close.end;
  }
  return result + sql.slice(done);
}
