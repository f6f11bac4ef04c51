// Checks TYPE BY. Its expression runs before the type is known, so every field that it names is read as a nullable
// string.
import { findByName, namesOf } from '../../model/names.ts';
import { ENVELOPE, type TypeBy } from '../../model/plan.ts';
import { typeName, type Field } from '../../model/types.ts';
import { insteadOfCast } from '../functions/cast-advice.ts';
import type { ExprSyntax, SourceStatement } from '../syntax/ast.ts';
import type { Advice } from './advice.ts';
import { textOf, type CheckedSource, type CheckContext } from './context.ts';
import { assign } from './expr/assign.ts';
import { checkExpr } from './expr/check.ts';
import { metaOf } from './expr/scope.ts';

const TYPE_NAME: Field = { name: 'TYPE BY', type: { kind: 'string' }, nullable: true };

export function checkTypeBy({ source, statement, unionField }: CheckedSource, context: CheckContext): TypeBy {
  const { typeBy } = statement;
  const { report } = context;
  if (typeBy === undefined) return { kind: 'schema' };
  if (typeBy.kind === 'union') return { kind: 'union', field: unionField ?? typeBy.field.text };

  const paths = pathsIn(typeBy.expr, []).filter(([name]) => name !== ENVELOPE || source.payload?.path.length);
  const fields: Field[] = [];
  const known = source.types.flatMap((type) => type.fields);
  for (const path of paths) addPath(fields, path, known);
  const meta = { ...metaOf(source), type: undefined, payload: undefined };
  const value = checkExpr(typeBy.expr, { owner: 'the message', fields, variables: [], meta, report });
  if (value === undefined) return { kind: 'schema' };
  if (value.type.kind !== 'string' && value.type.kind !== 'enum') {
    const { at } = typeBy.expr;
    const written = textOf(context, at);
    const text = `CAST(${written} AS STRING)`;
    const instead = insteadOfCast(value.type, TYPE_NAME.type, `(${written})`);
    const advice: Advice = instead ? [instead] : [`write ${text}`, { at, text }];
    report('bad-type-by', at, `TYPE BY must give a STRING, and this is ${typeName(value.type)}`, ...advice);
    return { kind: 'schema' };
  }
  return { kind: 'expr', expr: assign(value, TYPE_NAME, report) ?? value, fields };
}

/** The paths that TYPE BY may read in an envelope. */
export function typePathsOf({ typeBy }: SourceStatement): string[][] {
  const paths = typeBy?.kind === 'expr' ? pathsIn(typeBy.expr, []) : [];
  return paths
    .map((path) => (path[0] === ENVELOPE ? path.slice(1) : path))
    .filter(({ length }) => length > 0);
}

/** The paths that an expression names, except those that start at a parameter of a lambda around them. */
function pathsIn(node: unknown, params: string[]): string[][] {
  if (typeof node !== 'object' || node === null) return [];
  const syntax = node as ExprSyntax;
  const path = pathOf(syntax);
  if (path !== undefined) return params.includes(path[0]!.toLowerCase()) ? [] : [path];
  const hidden =
    syntax.kind === 'lambda' ? [...params, ...syntax.params.map(({ text }) => text.toLowerCase())] : params;
  return Object.values(node).flatMap((child) => pathsIn(child, hidden));
}

export function pathOf(syntax: ExprSyntax): string[] | undefined {
  if (syntax.kind === 'name') return [syntax.name.text];
  if (syntax.kind === 'meta' && `$${syntax.name.toLowerCase()}` === ENVELOPE) return [ENVELOPE];
  if (syntax.kind !== 'member') return undefined;
  const parent = pathOf(syntax.of);
  return parent && [...parent, syntax.name.text];
}

/** Adds a path to `fields`. Each name is spelled like the `known` field that it matches, if one does. */
function addPath(fields: Field[], [written, ...rest]: string[], known: Field[]): void {
  const name = findByName([...new Set(namesOf(known))], written!, (each) => each) ?? written!;
  let field = fields.find((each) => each.name === name);
  if (field === undefined) fields.push((field = { name, type: { kind: 'string' }, nullable: true }));
  if (rest.length === 0) return;
  if (field.type.kind !== 'struct') field.type = { kind: 'struct', fields: [] };
  const members = known.flatMap((each) =>
    each.name === name && each.type.kind === 'struct' ? each.type.fields : [],
  );
  addPath(field.type.fields, rest, members);
}
