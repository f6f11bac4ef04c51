import { conversionOf } from '../../functions/casts.ts';
import { sourceFieldOf } from '../../functions/sql-types.ts';
import { castFailed } from '../../functions/support/failure.ts';
import type { Expr } from '../../model/expr.ts';
import { sameType, typeName, type SqlType } from '../../model/types.ts';
import { arrow, objectLiteral, property, unlessNull, withNames } from './javascript.ts';
import { quote, type Program } from './program.ts';
import { siteOf } from './scope.ts';

export function emitCast(cast: Expr & { op: 'cast' }, value: string, program: Program): string {
  const site = siteOf(program, cast.at);

  function convert(code: string, nullable: boolean, from: SqlType, to: SqlType): string {
    if (from.kind === 'null') return 'null';
    if (sameType(from, to)) return code;
    return unlessNull([{ code, nullable }], program, (present) => convertPresent(present, from, to));
  }

  function convertPresent(code: string, from: SqlType, to: SqlType): string {
    if (from.kind === 'list' && to.kind === 'list') {
      const item = program.fresh('item');
      return `${code}.map(${arrow([item], program, () => convert(item, from.elementNullable, from.element, to.element))})`;
    }
    if (from.kind === 'map' && to.kind === 'map') {
      const [key, item] = [program.fresh('key'), program.fresh('item')];
      const entry = (): string =>
        `[${convert(key, false, from.key, to.key)}, ${convert(item, from.valueNullable, from.value, to.value)}]`;
      return `new Map(Array.from(${code}, ${arrow([`[${key}, ${item}]`], program, entry)}))`;
    }
    if (from.kind === 'struct' && to.kind === 'struct') {
      return withNames([code], program, (struct) => {
        const entries = to.fields.map((field): [string, string] => {
          const source = sourceFieldOf(from, field);
          if (!source) return [field.name, 'null'];
          return [field.name, convert(property(struct, source.name), source.nullable, source.type, field.type)];
        });
        return `(${objectLiteral(entries)})`;
      });
    }
    const conversion = conversionOf(from, to, cast.mode === 'assign')!;
    if (!conversion.fails || cast.mode === 'try') return conversion.code(site, code);
    return withNames([code], program, (name) => {
      const text = conversionOf(from, { kind: 'string' })!.code(site, name);
      return `(${conversion.code(site, name)} ?? ${site.call(castFailed, text, quote(typeName(to)), site.at)})`;
    });
  }

  return convert(value, cast.of.nullable, cast.of.type, cast.type);
}
