// Compiles a draft with the real compiler, so that infer cannot disagree with check.
import { resolve } from 'node:path';
import { readTextFile } from '../../base/text-file.ts';
import { type CompiledProject, compileFiles } from '../../compiler/project/compile-project.ts';
import { findFiles } from '../../compiler/project/files.ts';
import { InvalidProject } from '../../compiler/project/load.ts';
import { blankMeta } from '../../decode/files/record-type.ts';
import { typeByExpr } from '../../decode/type-by.ts';
import { typeNamesOf } from '../../decode/type-names.ts';
import type { MessageMeta } from '../../model/adapter.ts';
import { isError } from '../../model/diagnostic.ts';
import { UserError } from '../../model/errors.ts';
import { type EventType, type Source, ENVELOPE } from '../../model/plan.ts';
import { orRejection, Rejection } from '../../model/rejects.ts';
import type { TypeSelector } from './source/type-by-samples.ts';

/** Compiles one map file as if it were the project's only one. */
export function compileDraft(projectDir: string, path: string, text: string): CompiledProject {
  return compileFiles([path], {
    glob: (pattern) => findFiles(projectDir, pattern),
    read: (file) => (file === path ? text : readTextFile(resolve(projectDir, file), file)),
  });
}

/** The source that a SOURCE statement and its EVENTs declare. Throws InvalidProject. */
export function sourceOf(projectDir: string, path: string, statements: string): Source {
  const text = `${statements}\nTABLE probe (probe STRING);\nFROM * IGNORE;`;
  const { plan, diagnostics, texts } = compileDraft(projectDir, path, text);
  const errors = diagnostics.filter(isError);
  if (errors.some(({ code }) => code === 'no-event-types')) {
    throw new UserError('the schemas describe no event', 'give schemas of records, objects or messages');
  }
  if (errors.length > 0) throw new InvalidProject(errors, texts);
  return plan.sources[0]!;
}

/** Turns a TYPE BY expression, such as the one given to `--type-by`, into a selector. */
export function selectorOfExpression(expr: string): TypeSelector {
  const text = `SOURCE probe PAYLOAD probe TYPE BY ${expr}\n; EVENT * (probe STRING); TABLE probe (probe STRING); FROM * IGNORE;`;
  const { plan, diagnostics } = compileFiles(['--type-by'], { glob: () => [], read: () => text });
  const error = diagnostics.find(isError);
  const [source] = plan.sources;
  if (error || source?.typeBy.kind !== 'expr') {
    const example = `give an expression such as context.type, "header('type')" or "UNION payload"`;
    throw new UserError(`--type-by ${expr} cannot be used${error ? `: ${error.message}` : ''}`, example);
  }
  const { typeBy } = source;
  const evaluate = typeByExpr(typeBy, { ...typeNamesOf(source), onWire: (name) => ({ name }) as EventType });
  const path: string[] = [];
  let inner = typeBy.expr;
  for (; inner.op === 'member'; inner = inner.of) path.unshift(inner.name);
  return {
    expr,
    path: inner.op === 'field' ? [inner.name, ...path] : undefined,
    rank: 3,
    valueOf({ json, headers, from }) {
      const meta: MessageMeta = {
        ...blankMeta(from),
        header: (name) => headers.findLast(([key]) => key === name)?.[1] ?? null,
      };
      const type = orRejection(() => evaluate({ ...(json[ENVELOPE] as object), ...json }, meta));
      return type instanceof Rejection ? undefined : type.name;
    },
  };
}

/** The path that `--payload` gives. */
export function payloadPathOf(written: string): string[] {
  const text = `SOURCE probe PAYLOAD ${written}\n; EVENT Probe (); TABLE probe (probe STRING); FROM * IGNORE;`;
  const { plan, diagnostics } = compileFiles(['--payload'], { glob: () => [], read: () => text });
  const error = diagnostics.find(isError);
  if (!error) return plan.sources[0]!.payload!.path;
  throw new UserError(
    `--payload ${written} cannot be used: ${error.message}`,
    "give a path such as after.payload, '$message' or none",
  );
}
