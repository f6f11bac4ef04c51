// Parts of a plan as a map file spells them, for messages, fixes and drafts.
import { quoteName, quoteText } from '../base/duckdb-sql.ts';
import type { Expr } from '../model/expr.ts';
import { ENVELOPE, type Column, type Source, type Table } from '../model/plan.ts';
import { typeName, type Field } from '../model/types.ts';

/** The grammar's reserved words. They are repeated here so that spelling a name does not load the parser. */
const RESERVED = /^(from|case|when|then|else|end|not|null|true|false|and|or|is|in)$/i;

/** The name, in double quotes if it needs them. */
export function spellName(name: string): string {
  const plain = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !RESERVED.test(name);
  return plain ? name : quoteName(name);
}

/** A field's path as it must be typed. */
export function spellFieldPath(path: string[]): string {
  return path.map((name, i) => (i === 0 && name === ENVELOPE ? name : spellName(name))).join('.');
}

export function spellString(text: string): string {
  return quoteText(text);
}

/** An event type's name as it must be typed. It may be a full name with dots. */
export function spellType(name: string): string {
  return name.split('.').every((part) => spellName(part) === part) ? name : spellName(name);
}

/** The expression as it can be typed, if it is only a path. */
export function spellPath(expr: Expr): string | undefined {
  switch (expr.op) {
    case 'field':
      return spellFieldPath([expr.name]);
    case 'variable':
      return spellName(expr.name);
    case 'meta':
      return `$${expr.name}`;
    case 'header':
      return `header(${spellString(expr.name)})`;
    case 'member': {
      const parent = spellPath(expr.of);
      return parent && `${parent}.${spellName(expr.name)}`;
    }
    default:
      return undefined;
  }
}

/** A block's condition, without the keyword WHEN. */
export function spellWhen({ when }: Pick<Column, 'when'>): string {
  return when
    .map(({ discriminator, symbols }) => {
      const list = symbols.map(spellName).join(', ');
      return `${spellName(discriminator)} ${symbols.length === 1 ? `= ${list}` : `IN (${list})`}`;
    })
    .join(' AND ');
}

/** What follows a field's name where it is declared. */
export function spellShape({ type, nullable }: Pick<Field, 'type' | 'nullable'>): string {
  return typeName(type) + (nullable ? '' : ' NOT NULL');
}

export const spellDays = (days: number): string => (days === 1 ? '1 DAY' : `${days} DAYS`);

/** A source's ARCHIVE clause, if it has one. */
export function spellArchive({ archive }: Source): string[] {
  if (archive === undefined) return [];
  return [archive.days === undefined ? 'ARCHIVE' : `ARCHIVE ${spellDays(archive.days)}`];
}

/** Those of UNIQUE, RETAIN and DROPPED that the table has. */
export function spellHistoryClauses({ unique, retain, dropped }: Table): string[] {
  return [
    unique && `UNIQUE (${unique.columns.map(spellName).join(', ')})`,
    retain && `RETAIN ${spellDays(retain.days)}`,
    dropped && `DROPPED ${dropped.map(spellFieldPath).join(', ')}`,
  ].filter((clause) => clause !== undefined);
}
