// Finds the tables and columns that a saved query mentions, and their positions.
import type { Span } from '../../../model/span.ts';
import type { SqlPosition } from '../../../query/errors.ts';
import type { SqlReads } from '../../../query/sandbox/allowlist.ts';
import type { ParsedQuery } from '../../../query/sandbox/parse.ts';
import type { Expanded } from '../../../query/sandbox/saved-views.ts';
import { childrenOf, isExpression, positionOf, type Expression } from '../../../query/sandbox/tree.ts';
import type { SavedQuery } from '../../../query/saved.ts';
import type { QueryReads } from './readers.ts';

export interface Mention {
  node: Expression;
  /** The expression of which `node` is an operand. */
  parent: Expression | undefined;
}

/** Every expression in the syntax tree, in the order of the text. */
export function expressionsIn(root: object): Mention[] {
  const found: Mention[] = [];
  const visit = (node: object, parent: Expression | undefined): void => {
    if (isExpression(node)) found.push({ node, parent });
    for (const child of childrenOf(node)) visit(child, isExpression(node) ? node : parent);
  };
  visit(root, undefined);
  return found.sort((a, b) => a.node.query_location - b.node.query_location);
}

/** The span of a position in the query or, without one, of the query's first word. */
export function spanIn({ file, sql }: Pick<SavedQuery, 'file' | 'sql'>, position?: SqlPosition): Span {
  if (position) return { file, ...position };
  const lines = (sql.match(/\s*(?:--.*|\/\*[^]*?\*\/)|\s+/gy) ?? []).join('').split('\n');
  const line = lines.length;
  const column = lines.at(-1)!.length + 1;
  const word = /^\w*/.exec(sql.split('\n')[line - 1]!.slice(column - 1))![0];
  return { file, line, column, endLine: line, endColumn: column + word.length };
}

export function lineIn({ file, sql }: Pick<SavedQuery, 'file' | 'sql'>, line: number): Span {
  const text = sql.split('\n')[line - 1] ?? '';
  return { file, line, column: 1, endLine: line, endColumn: text.trimEnd().length + 1 };
}

export function readsOf(saved: SavedQuery, { root, text }: ParsedQuery, { tables }: SqlReads): QueryReads {
  const at = (node: Expression): Span => spanIn(saved, positionOf(text, node));
  const star = root.select_list?.find((item) => item.class === 'STAR');
  const textOf = ({ literal, identifier }: Expression): string | null | undefined =>
    literal?.kind === 'STRING'
      ? literal.text
      : saved.parameters.find(({ name }) => name.toLowerCase() === identifier?.toLowerCase())?.defaultValue;
  return {
    name: saved.name,
    tables: tables.map(({ name, position }) => ({ name: name.toLowerCase(), at: spanIn(saved, position) })),
    columns: expressionsIn(root).flatMap(({ node }) =>
      node.column_names ? [{ path: node.column_names.map((name) => name.toLowerCase()), at: at(node) }] : [],
    ),
    texts: expressionsIn(root).flatMap(({ node }) => {
      const text = textOf(node);
      return typeof text === 'string' ? [{ text, at: at(node) }] : [];
    }),
    star: star && at(star),
  };
}

/** Adds what the query's views mention, at the place where it names them. */
export function readsThrough(saved: SavedQuery, own: QueryReads, { views, reads }: Expanded): QueryReads {
  const inViews = views.map((view) => ({
    ...readsOf(view.saved, view.parsed, reads),
    at: spanIn(saved, view.position),
  }));
  return {
    ...own,
    tables: reads.tables.map(({ name, position }) => ({
      name: name.toLowerCase(),
      at: spanIn(saved, position),
    })),
    columns: [
      ...own.columns,
      ...inViews.flatMap(({ columns, at }) => columns.map(({ path }) => ({ path, at }))),
    ],
    texts: [...own.texts, ...inViews.flatMap(({ texts, at }) => texts.map(({ text }) => ({ text, at })))],
  };
}
