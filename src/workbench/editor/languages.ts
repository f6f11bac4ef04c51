// Syntax colouring and keywords for the editors of SQL, mappings and JSON.
import type { CompletionResult, CompletionSource } from '@codemirror/autocomplete';
import { keywordCompletionSource, SQLDialect } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import { completeNames, isAtKeyword, isSettled, type Completable } from './completion.ts';

const TYPES =
  'bigint blob boolean bytes date decimal double float hugeint int integer interval json map string struct time timestamp timestamptz uuid varchar';
const EXPRESSIONS =
  'and as between by case cast else end from ilike in is like not or then try_cast unnest when where';

const DUCKDB = SQLDialect.define({
  types: TYPES,
  keywords: `${EXPRESSIONS} all anti asc asof cross desc describe distinct except exclude exists explain filter full group having inner intersect join lateral left limit offset on order over partition pivot qualify recursive replace right sample select semi show summarize union unpivot using values window with`,
  builtin:
    'any_value approx_count_distinct arg_max arg_min avg coalesce count date_diff date_trunc lag lead lower max median min now quantile_cont rank round row_number strftime sum time_bucket upper',
});

const MAP = SQLDialect.define({
  types: `${TYPES} discriminator enum`,
  keywords: `${EXPRESSIONS} archive cluster comment compatibility dropped emit event expect for format given headers ignore ignored into key lambda matching message owner publish to partition payload record reject rejected retain schemas set source start table test topic type union unique was with`,
});

export function sqlLanguage(tables: () => Completable[]): Extension {
  const keywords = keywordCompletionSource(DUCKDB, true);
  const { language, spec } = DUCKDB;
  const words = `${spec.keywords} ${spec.types} ${spec.builtin} true false null`.split(' ');
  const completeKeywords: CompletionSource = (context) => {
    const found =
      isAtKeyword(context) && !isSettled(context, words) && (keywords(context) as CompletionResult | null);
    // Each key may finish the word, so the list is made anew.
    return found ? { ...found, validFor: undefined } : null;
  };
  return [
    language,
    language.data.of({ autocomplete: completeNames(tables, words) }),
    language.data.of({ autocomplete: completeKeywords }),
  ];
}

export const MAP_LANGUAGE: Extension = MAP.language;

/** SQL's tokens are near enough to colour JSON's numbers and words. */
export const JSON_LANGUAGE: Extension = SQLDialect.define({
  keywords: '',
  types: '',
  doubleQuotedStrings: true,
  backslashEscapes: true,
}).language;
