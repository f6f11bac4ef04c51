// Resolves the names of fields, members, symbols and metadata.
import { nearestName } from '../../../base/nearest-name.ts';
import { listed } from '../../../base/wording.ts';
import { type Expr, META_NAMES } from '../../../model/expr.ts';
import { findByName } from '../../../model/names.ts';
import { ENVELOPE } from '../../../model/plan.ts';
import type { Span } from '../../../model/span.ts';
import type { EnumType, Field, SqlType } from '../../../model/types.ts';
import { spellName, spellPath, spellString } from '../../spelling.ts';
import type { Name } from '../../syntax/ast.ts';
import { suggestNearest } from '../advice.ts';
import type { Report } from '../reporter.ts';
import { literal } from './literals.ts';
import { narrowed } from './narrowing.ts';
import type { NameScope } from './scope.ts';

const nameOf = (field: Field): string => field.name;

function lookUp(text: string, scope: NameScope): { op: 'variable' | 'field'; field: Field } | undefined {
  const variable = findByName(scope.variables, text, nameOf);
  const field = findByName(scope.fields, text, nameOf);
  if (variable && (variable.name === text || field?.name !== text))
    return { op: 'variable', field: variable };
  return field && { op: 'field', field };
}

/** Whether a name is exactly a field's or a variable's. */
export function isValueName(name: Name, scope: NameScope): boolean {
  return lookUp(name.text, scope)?.field.name === name.text;
}

export function checkName(name: Name, scope: NameScope, expected: SqlType | undefined): Expr | undefined {
  const { text, at } = name;
  const found = lookUp(text, scope);
  const all = [...scope.variables, ...scope.fields];
  if (expected?.kind === 'enum') {
    const symbol = findByName(expected.symbols, text, (candidate) => candidate);
    if (symbol !== undefined && !found) return literal(symbol, expected, at);
    if (symbol !== undefined && found) {
      if ((symbol === text) === (found.field.name === text)) {
        const quoted = spellString(symbol);
        const help = `write ${quoted} for the symbol, or CAST(${spellName(found.field.name)} AS STRING) for the field`;
        const message = `${text} is both a symbol and a field of ${scope.owner}`;
        return scope.report('ambiguous-name', at, message, help, { at, text: quoted });
      }
      if (symbol === text) return literal(symbol, expected, at);
    }
    const looksLikeField = nearestName(text, all.map(nameOf)) && !nearestName(text, expected.symbols);
    if (!found && !looksLikeField) return reportUnknownSymbol(text, at, expected, scope.report);
  }
  if (!found) return reportUnknownField(name, scope.owner, all, scope.report, otherMeaning(text, scope));
  const { op, field } = found;
  return narrowed({ op, name: field.name, type: field.type, nullable: field.nullable, at }, scope);
}

export function checkMember(
  of: Expr,
  fields: Field[],
  name: Name,
  at: Span,
  scope: NameScope,
): Expr | undefined {
  const field = findByName(fields, name.text, nameOf);
  if (!field) return reportUnknownField(name, describe(of), fields, scope.report);
  const nullable = of.nullable || field.nullable;
  return narrowed({ op: 'member', of, name: field.name, type: field.type, nullable, at }, scope);
}

/** Checks a string literal that stands where an enum is expected. */
export function checkSymbol(text: string, at: Span, type: EnumType, report: Report): Expr | undefined {
  const symbol = findByName(type.symbols, text, (candidate) => candidate);
  if (symbol === undefined) return reportUnknownSymbol(text, at, type, report, spellString);
  return literal(symbol, type, at);
}

export function checkMeta(text: string, at: Span, scope: NameScope): Expr | undefined {
  if (`$${text.toLowerCase()}` === ENVELOPE) {
    if (scope.fields.some(({ name }) => name === ENVELOPE))
      return checkName({ text: ENVELOPE, quoted: true, at }, scope, undefined);
    const help = "it needs a PAYLOAD path, and the envelope's fields in SCHEMAS or in EVENT * (…)";
    return scope.report('unknown-metadata', at, `${ENVELOPE} cannot be used here`, help);
  }
  const name = META_NAMES.find((candidate) => candidate === text.toLowerCase());
  const meta = name && scope.meta[name];
  if (meta) return narrowed({ op: 'meta', name, ...meta, at }, scope);
  const usable = META_NAMES.filter((candidate) => scope.meta[candidate]);
  const help = usable.length > 0 ? `here you can use $${usable.join(', $')}` : undefined;
  if (name) return scope.report('unknown-metadata', at, `$${name} cannot be used here`, help);
  const advice = suggestNearest({ text, at }, usable, (candidate) => `$${candidate}`) ?? [help];
  return scope.report('unknown-metadata', at, `there is no $${text}`, ...advice);
}

/** The value as a message names it. */
export function describe(expr: Expr): string {
  return spellPath(expr) ?? 'this value';
}

/** Help for a name that is no field, if it looks like a column, a unit of time or the current time. */
function otherMeaning(text: string, { columns = [], fields, meta }: NameScope): string | undefined {
  if (/^current_(date|time|timestamp)$/i.test(text) && meta.timestamp)
    return 'a mapping gives the same row whenever it runs: use $timestamp';
  if (/^(year|month|week|day|hour|minute|second)$/i.test(text))
    return `a unit of time takes single quotes: ${spellString(text)}`;
  if (!findByName(columns, text, nameOf)) return undefined;
  const names = listed(fields.map((field) => spellName(field.name)));
  return `${spellName(text)} is a column, and an expression sees only the event's fields${names && `: ${names}`}`;
}

function reportUnknownField(
  name: Name,
  owner: string,
  fields: readonly Field[],
  report: Report,
  hint?: string,
): undefined {
  const { text, at } = name;
  const names = fields.map(nameOf);
  const alike = names.filter((candidate) => candidate.toLowerCase() === text.toLowerCase());
  if (alike.length > 1) {
    const message = `${text} could be ${alike.join(' or ')}`;
    return report('ambiguous-name', at, message, 'write it in the same letter case');
  }
  const quoting = name.quoted ? `for text, use single quotes: ${spellString(text)}` : undefined;
  const listing = names.length > 0 ? `its fields are ${listed(names.map(spellName))}` : undefined;
  const advice = suggestNearest(name, names) ?? [hint ?? quoting ?? listing];
  return report('unknown-field', at, `${owner} has no field ${spellName(text)}`, ...advice);
}

function reportUnknownSymbol(
  text: string,
  at: Span,
  { symbols }: EnumType,
  report: Report,
  spell = spellName,
): undefined {
  const message = `${spell(text)} is not one of ${listed(symbols.map(spellName))}`;
  const help = 'write one of them, or add the symbol where they are declared';
  return report('unknown-symbol', at, message, ...(suggestNearest({ text, at }, symbols, spell) ?? [help]));
}
