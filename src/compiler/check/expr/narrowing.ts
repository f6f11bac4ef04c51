// What a condition says about NULLs: after `x IS NOT NULL` or `x > 0`, x fits a NOT NULL column.
import type { Expr } from '../../../model/expr.ts';
import { definitionOf } from '../../functions/catalogue.ts';
import type { NameScope } from './scope.ts';

/** The scope in which `condition` is known to be true, as in an EMIT after its WHERE. */
export function narrow<S extends NameScope>(scope: S, condition: Expr): S {
  return withPresent(scope, presentWhen(condition, true));
}

/** The scope in which `condition` is known to be false or NULL, as in the next arm of a CASE. */
export function narrowOtherwise<S extends NameScope>(scope: S, condition: Expr): S {
  return withPresent(scope, presentUnless(condition));
}

/** Marks a path as not nullable if the scope knows that it is present. */
export function narrowed(expr: Expr, scope: NameScope): Expr {
  const path = expr.nullable ? pathOf(expr) : undefined;
  return path !== undefined && scope.present?.has(path) ? { ...expr, nullable: false } : expr;
}

/** Adds variables to the scope, and forgets what was known of those that they hide. */
export function withVariables<S extends NameScope>(scope: S, variables: NameScope['variables']): S {
  const hidden = variables.map(({ name }) => step('variable', name));
  return {
    ...scope,
    variables: [
      ...variables,
      ...scope.variables.filter((old) => !variables.some((v) => v.name === old.name)),
    ],
    present: new Set([...(scope.present ?? [])].filter((path) => !hidden.some((h) => path.startsWith(h)))),
  };
}

function withPresent<S extends NameScope>(scope: S, paths: string[]): S {
  return paths.length === 0 ? scope : { ...scope, present: new Set([...(scope.present ?? []), ...paths]) };
}

/** The paths that are not NULL when the condition has this outcome. */
function presentWhen(condition: Expr, outcome: boolean): string[] {
  if (condition.op !== 'call') return pathsUnder(condition);
  const { name, args } = condition;
  if (name === 'not') return presentWhen(args[0]!, !outcome);
  if (name === 'is null') return outcome ? [] : pathsUnder(args[0]!);
  const { provesNotNull } = definitionOf(name);
  if (provesNotNull) return (provesNotNull === 'all' ? args : args.slice(0, 1)).flatMap(pathsUnder);
  if (name !== 'and' && name !== 'or') return [];
  const sides = args.map((arg) => presentWhen(arg, outcome));
  if ((name === 'and') === outcome) return sides.flat();
  return sides.reduce((shared, side) => shared.filter((path) => side.includes(path)));
}

/** The paths that are not NULL when the condition is false or NULL. */
function presentUnless(condition: Expr): string[] {
  if (condition.op === 'call' && condition.name === 'or') return condition.args.flatMap(presentUnless);
  return condition.nullable ? [] : presentWhen(condition, false);
}

/** The expression's path and the paths of its parents, which are present whenever it is. */
function pathsUnder(expr: Expr): string[] {
  if (expr.op === 'cast') return pathsUnder(expr.of);
  const path = pathOf(expr);
  if (path === undefined) return [];
  return expr.op === 'member' ? [path, ...pathsUnder(expr.of)] : [path];
}

function pathOf(expr: Expr): string | undefined {
  switch (expr.op) {
    case 'field':
    case 'variable':
    case 'meta':
    case 'header':
      return step(expr.op, expr.name);
    case 'member': {
      const parent = pathOf(expr.of);
      return parent && parent + step('.', expr.name);
    }
    default:
      return undefined;
  }
}

function step(kind: string, name: string): string {
  return kind + JSON.stringify(name);
}
