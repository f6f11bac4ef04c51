// Completes tables, columns, the fields of a block and the symbols of a discriminator.
import type { Completion, CompletionContext, CompletionSource } from '@codemirror/autocomplete';
import { quoteText } from '../../base/duckdb-sql.ts';
import type { ColumnDescription, TableDescription } from '../../server/table-description.ts';
import { sqlName } from '../sql-text.ts';
import { endsAfterValue, endsInNewName, NAME, ownNamesOf } from './own-names.ts';

/** A table, or a view, which has no `rejectsOf`. */
export type Completable = Pick<TableDescription, 'name' | 'columns'> &
  Partial<Pick<TableDescription, 'rejectsOf'>>;

const WORD = /[\p{L}\p{N}_]*$/u;
const COMPARED = new RegExp(
  String.raw`(${NAME})\s*(?:=|<>|!=|(?:not\s+)?in\s*\((?:\s*'[^']*'\s*,)*)\s*('?\w*)$`,
  'iu',
);
const QUALIFIER = new RegExp(String.raw`(${NAME})\.[\p{L}\p{N}_]*$`, 'u');
const AFTER_FROM = /\b(from|join|describe|summarize|pivot|unpivot)\s+[\p{L}\p{N}_]*$/iu;

const textBefore = ({ state, pos }: CompletionContext): string => state.sliceDoc(Math.max(0, pos - 500), pos);

/** Whether to offer nothing: the word is a new name, or is already one of `known` or of the text's own names. */
export function isSettled(context: CompletionContext, known: string[]): boolean {
  if (context.explicit) return false;
  const { state, pos } = context;
  const word = WORD.exec(textBefore(context))![0];
  // The word that is being typed must not count as a name that the text has given.
  const own = ownNamesOf(`${state.sliceDoc(0, pos - word.length)}?${state.sliceDoc(pos)}`);
  const isWord = (name: string): boolean => name.toLowerCase() === word.toLowerCase();
  return endsInNewName(state.sliceDoc(0, pos)) || [...known, ...own].some(isWord);
}

export function isAtKeyword(context: CompletionContext): boolean {
  const before = textBefore(context);
  return !QUALIFIER.test(before) && !AFTER_FROM.test(before);
}

function withFields(columns: ColumnDescription[]): ColumnDescription[] {
  return columns.flatMap((column) => [column, ...withFields(column.fields ?? [])]);
}

function columnOption({ name, type, role, fields, comment }: ColumnDescription): Completion {
  const detail = role === 'block' || role === 'discriminator' ? role : fields ? 'STRUCT' : type;
  const boost = role === 'origin' ? 0 : 2;
  return { label: name, apply: sqlName(name), detail, info: comment ?? undefined, boost };
}

export function completeNames(tablesOf: () => Completable[], keywords: string[]): CompletionSource {
  return (context) => {
    const { state, pos, explicit } = context;
    const before = textBefore(context);
    const tables = tablesOf();
    const text = state.doc.toString().toLowerCase();
    const words = new Set(text.split(/[^\p{L}\p{N}_]+/u));
    const named = tables.filter(({ name }) => words.has(name.toLowerCase()));
    const columns = (named.length > 0 ? named : tables.filter(({ rejectsOf }) => rejectsOf === null)).flatMap(
      (table) => table.columns,
    );
    const columnsNamed = (name: string): ColumnDescription[] =>
      withFields(columns).filter(
        (column) => column.name.toLowerCase() === name.replaceAll('"', '').toLowerCase(),
      );

    const [, compared, typed = ''] = COMPARED.exec(before) ?? [];
    const symbols = compared ? columnsNamed(compared).flatMap((column) => column.symbols ?? []) : [];
    if (symbols.length > 0) {
      const isQuoted = typed.startsWith("'");
      const options = symbols.map((symbol): Completion => ({
        label: symbol,
        boost: 5,
        apply(view, _completion, start, end) {
          // The editor has closed the quote already.
          const from = start - Number(isQuoted);
          const to = end + Number(isQuoted && view.state.sliceDoc(end, end + 1) === "'");
          const insert = quoteText(symbol);
          view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length } });
        },
      }));
      return { from: pos - typed.length + Number(isQuoted), options, validFor: /^\w*$/ };
    }

    const line = before.slice(before.lastIndexOf('\n') + 1).replace(/'[^']*'/g, '');
    if (/'|--/.test(line)) return null;
    const word = WORD.exec(before)![0];
    const qualifier = QUALIFIER.exec(before)?.[1];
    let options: Completion[];
    if (qualifier) {
      // A qualifier that is not a block is a table or its alias.
      options = (columnsNamed(qualifier).find(({ fields }) => fields)?.fields ?? columns).map(columnOption);
    } else if (AFTER_FROM.test(before)) {
      options = tables.map(({ name, rejectsOf }) => ({
        label: name,
        apply: sqlName(name),
        detail: rejectsOf === undefined ? 'view' : 'table',
      }));
    } else if (explicit || (word && !endsAfterValue(state.sliceDoc(0, pos))))
      options = columns.map(columnOption);
    else return null;
    if (isSettled(context, [...keywords, ...options.map(({ label }) => label)])) return null;
    // A name that only has the word's letters somewhere in it would replace a word that was meant.
    const fitting = options.filter(({ label }) => label.toLowerCase().startsWith(word.toLowerCase()));
    return { from: pos - word.length, options: explicit ? options : fitting };
  };
}
