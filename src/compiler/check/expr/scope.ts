// What the names in an expression can mean.
import type { Expr, MetaName } from '../../../model/expr.ts';
import type { Source } from '../../../model/plan.ts';
import type { Field, SqlType } from '../../../model/types.ts';
import type { ExprSyntax } from '../../syntax/ast.ts';
import type { Report } from '../reporter.ts';

export interface NameScope {
  /** What a message calls the owner of the fields, usually the event type. */
  owner: string;
  fields: readonly Field[];
  /** The element under UNNEST, and lambda parameters. They hide fields of the same name. */
  variables: readonly Field[];
  /** The table's columns. They cannot be read, but it is a common mistake to try. */
  columns?: readonly Field[];
  /** The metadata that may be read. `header()` is allowed wherever `$topic` is. */
  meta: Partial<Record<MetaName, { type: SqlType; nullable: boolean }>>;
  report: Report;
  /** Paths that a condition has shown not to be NULL. `narrow` fills it. */
  present?: ReadonlySet<string>;
}

/** A scope that carries the checker's entry point, so that the checker's files can recurse without an import cycle. */
export interface CheckScope extends NameScope {
  /** How many more nodes may be checked. CASE x and nullif repeat a part, which nesting would multiply. */
  budget: { nodes: number };
  check(syntax: ExprSyntax, scope: CheckScope, expected?: SqlType): Expr | undefined;
}

/** The types of the metadata of a source's messages. */
export function metaOf({ key = { kind: 'string' }, payload }: Source): NameScope['meta'] {
  return {
    key: { type: key, nullable: true },
    topic: { type: { kind: 'string' }, nullable: false },
    partition: { type: { kind: 'int' }, nullable: false },
    offset: { type: { kind: 'bigint' }, nullable: false },
    timestamp: { type: { kind: 'timestamptz' }, nullable: true },
    type: { type: { kind: 'string' }, nullable: false },
    message: { type: { kind: 'json' }, nullable: false },
    ...(payload && { payload: { type: { kind: 'json' }, nullable: false } }),
  };
}
