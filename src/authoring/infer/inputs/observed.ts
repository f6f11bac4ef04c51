// Records what sample events show of each field, and picks a type that holds all its values.
import { LosslessNumber } from 'lossless-json';
import { getOrCompute } from '../../../base/collections.ts';
import { listed } from '../../../base/wording.ts';
import { parseDate, parseTimestampTz } from '../../../compiler/functions/support/time-text.ts';
import { isNullWord } from '../../../decode/files/csv/cells.ts';
import { NUMBER as JSON_NUMBER } from '../../../decode/json/digits.ts';
import { isObject } from '../../../decode/json/document.ts';
import { NOT_FINITE } from '../../../decode/json/scalars.ts';
import { JSON_TYPE, MAX_PRECISION } from '../../../model/sql-types.ts';
import type { Field, SqlType } from '../../../model/types.ts';
import { mergeTypes } from '../../../schemas/merge-versions.ts';
import { declarable } from '../spelling.ts';

/** `huge` is a whole number that does not fit a BIGINT. */
type NumberKind = 'bigint' | 'huge' | 'double';
type Kind = NumberKind | 'boolean' | 'string' | 'date' | 'timestamp' | 'timestamptz' | 'list' | 'struct';

export interface Observed {
  /** How many values were present and not null. */
  count: number;
  kinds: Set<Kind>;
  /** Whether any value was a JSON string, as every cell of a CSV file is. */
  quoted: boolean;
  /** Whether any value was something other than a JSON string. */
  bare: boolean;
  /** A value that may be a date or a number in a local spelling. */
  ambiguousValue?: string;
  /** How many values were strings like `12.50`. */
  amounts: number;
  /** The range of the whole numbers. */
  min: number;
  max: number;
  /** The most digits that a number had before its point and after it, and the most that were significant. */
  digits: { whole: number; places: number; significant: number };
  members: Map<string, Observed>;
  element?: Observed;
  /** The type that came with the samples, unless that is a struct or a list. */
  declared?: SqlType;
  /** Set if it may be null, whatever the samples show. */
  isOptional?: boolean;
}

/** Values nested deeper than this are typed as JSON. */
const MAX_DEPTH = 12;
/** An object with more names than this, or with names such as ids, is a map and not a record. */
const MAX_MEMBERS = 200;
/** No writer needs more digits for a DOUBLE, so a number that has more was never one. */
const DOUBLE_DIGITS = 17;
const DATA_KEY = /^\d|^[\da-f-]{16,}$|[@/:].*[./]/i;
const TIME = /^\d{4}-\d\d-\d\d(?:([Tt ])\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?([Zz]|[+-]\d\d(?::?\d\d)?)?)?$/;
/** Matches numbers, but not codes such as 007 or +49. */
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][+-]?\d+)?|[eE][+-]\d+)?$/;
const AMOUNT = /^-?\d+\.\d\d$/;
/** A date or a number as people write them, which could be read in more than one way. */
const AMBIGUOUS =
  /^(?:\d{1,4}[-./ ](?:\d\d?|\p{L}{3,9})[-./ ]\d{2,4}\b|\p{L}{3,9} \d\d?, \d{4}|-?\d+(?:[, \u00a0]\d+)+(?:\.\d+)?$|-?[1-9]\d{0,2}\.\d{3}$)/u;

export function emptyObserved(): Observed {
  return {
    count: 0,
    kinds: new Set(),
    quoted: false,
    bare: false,
    amounts: 0,
    min: Infinity,
    max: -Infinity,
    digits: { whole: 0, places: 0, significant: 0 },
    members: new Map(),
  };
}

function kindOfNumber(text: string): NumberKind {
  if (!/^-?\d+$/.test(text)) return 'double';
  return text.length < 19 || (text.length < 21 && BigInt.asIntN(64, BigInt(text)) === BigInt(text))
    ? 'bigint'
    : 'huge';
}

function observeDigits({ digits }: Observed, text: string): void {
  const [, whole = '', fraction = '', exponent = '0'] = JSON_NUMBER.exec(text) ?? [];
  const significant = (whole + fraction).replace(/^0+/, '').search(/(?<!0)0*$/);
  digits.whole = Math.max(digits.whole, whole.length + Number(exponent));
  digits.places = Math.max(digits.places, fraction.length - Number(exponent));
  digits.significant = Math.max(digits.significant, significant);
}

/** Undefined for null. `isText` says that the format has only text, so a string of digits counts as a number. */
export function kindOf(json: unknown, isText: boolean): Kind | undefined {
  if (json === null || json === undefined) return undefined;
  if (json instanceof LosslessNumber) return kindOfNumber(json.value);
  if (typeof json === 'boolean') return 'boolean';
  if (typeof json !== 'string') return Array.isArray(json) ? 'list' : 'struct';
  if (isText && NUMBER.test(json)) return kindOfNumber(json);
  if (NOT_FINITE.test(json)) return 'double';
  if (isText && /^(true|false)$/i.test(json)) return 'boolean';
  const [written, hasTime, hasZone] = TIME.exec(json) ?? [];
  if (written === undefined || (hasTime ? parseTimestampTz : parseDate)(written.toUpperCase()) === null)
    return 'string';
  return hasZone ? 'timestamptz' : hasTime ? 'timestamp' : 'date';
}

export function observe(seen: Observed, json: unknown, isText: boolean, depth = 0): void {
  const kind = kindOf(json, isText);
  seen.quoted ||= isText;
  if (kind === undefined) return;
  seen.count++;
  // A cell such as NA is text in a column of text and NULL in any other, so it does not show the column's type.
  if (isText && typeof json === 'string' && isNullWord(json)) {
    seen.isOptional = true;
    return;
  }
  seen.kinds.add(kind);
  seen[typeof json === 'string' ? 'quoted' : 'bare'] = true;
  const isShortText =
    typeof json === 'string' && json.length < 40 && (kind === 'string' || kind === 'double');
  if (isShortText && AMBIGUOUS.test(json)) seen.ambiguousValue ??= json;
  if (kind === 'string' && AMOUNT.test(json as string)) seen.amounts++;
  if (kind === 'bigint' || kind === 'huge' || kind === 'double') observeDigits(seen, String(json));
  if (kind === 'bigint') {
    const value = Number(String(json));
    seen.min = Math.min(seen.min, value);
    seen.max = Math.max(seen.max, value);
  }
  if (depth >= MAX_DEPTH) return;
  if (Array.isArray(json))
    for (const each of json) observe((seen.element ??= emptyObserved()), each, isText, depth + 1);
  if (!isObject(json)) return;
  for (const [name, value] of Object.entries(json)) {
    if (!seen.members.has(name) && depth > 0 && seen.members.size > MAX_MEMBERS) continue;
    observe(getOrCompute(seen.members, name, emptyObserved), value, isText, depth + 1);
  }
}

/** Notes the types that came with a sample, which hold for fields that it leaves null too. */
export function observeDeclared(seen: Observed, type: SqlType): void {
  if (type.kind === 'struct' || type.kind === 'list') seen.kinds.add(type.kind);
  if (type.kind === 'list') observeDeclared((seen.element ??= emptyObserved()), type.element);
  else if (type.kind !== 'struct') seen.declared = mergeTypes([seen.declared ?? type, type]);
  else {
    for (const field of type.fields) {
      const member = getOrCompute(seen.members, field.name, emptyObserved);
      member.isOptional ||= field.nullable;
      observeDeclared(member, field.type);
    }
  }
}

/** The scalar type that holds every value, or undefined if there is none. */
function scalarOf({ kinds, bare, quoted, min, max, digits }: Observed): SqlType | undefined {
  const within = (...allowed: Kind[]): boolean =>
    kinds.size > 0 && [...kinds].every((kind) => allowed.includes(kind));
  const hasLongFractions = kinds.has('double') && digits.significant > DOUBLE_DIGITS;
  const fitsDecimal = digits.whole + digits.places <= MAX_PRECISION;
  if (hasLongFractions && fitsDecimal && within('bigint', 'huge', 'double'))
    return { kind: 'decimal', precision: MAX_PRECISION, scale: digits.places };
  const [only] = kinds;
  if (kinds.size === 1 && only !== 'huge' && only !== 'list' && only !== 'struct') return { kind: only! };
  const isExact = Math.max(-min, max) <= Number.MAX_SAFE_INTEGER;
  if (within('bigint', 'double') && isExact) return { kind: 'double' };
  return quoted && !bare ? { kind: 'string' } : undefined;
}

/** `overall` is the same field in the events of all types, and settles what one type's few samples leave open. */
function typeOf(seen: Observed, overall: Observed, events: number): SqlType {
  if (seen.declared) return declarable(seen.declared);
  const scalar = scalarOf(overall) ?? scalarOf(seen);
  if (scalar) return scalar;
  const shown = seen.kinds.size > 0 ? seen : overall;
  if (shown.kinds.size !== 1) return JSON_TYPE;
  if (shown.kinds.has('list')) {
    const element = overall.element
      ? typeOf(shown.element ?? overall.element, overall.element, Infinity)
      : JSON_TYPE;
    return { kind: 'list', element, elementNullable: true };
  }
  const names = [...shown.members.keys()];
  if (overall.members.size > MAX_MEMBERS || names.some((name) => DATA_KEY.test(name))) return JSON_TYPE;
  return declarable({ kind: 'struct', fields: fieldsOf(shown, overall, events) });
}

/** A field is taken to be required only if all the `events` have it, and there are at least two of them. */
export function fieldsOf(seen: Observed, overall: Observed, events = overall.count): Field[] {
  return [...seen.members].map(([name, member]) => {
    const all = overall.members.get(name)!;
    return {
      name,
      type: typeOf(member, all, events),
      nullable: all.isOptional === true || all.count < Math.max(2, events),
    };
  });
}

function fieldsIn({ members }: Observed, parent = ''): [path: string, seen: Observed][] {
  return [...members].flatMap(([name, seen]) => [
    [parent + name, seen],
    ...fieldsIn(seen, `${parent}${name}.`),
  ]);
}

/** Notes about fields whose samples suggest another type than they were given, each with what to do about it. */
export function ambiguityNotes(values: Observed, hasCsv: boolean): string[] {
  const local: string[] = [];
  const mixed: string[] = [];
  const amounts: string[] = [];
  for (const [path, seen] of fieldsIn(values)) {
    if (seen.declared) continue;
    if (seen.ambiguousValue !== undefined) local.push(`${path} (${seen.ambiguousValue})`);
    else if (seen.kinds.size > 1 && seen.kinds.has('string')) mixed.push(path);
    else if (seen.amounts * 2 > seen.count) amounts.push(path);
  }
  const flags = hasCsv
    ? ' Where a CSV file can be read in two ways, add --decimal-mark or --date-order.'
    : '';
  const note = (problem: string, paths: string[], advice: string): string[] =>
    paths.length > 0 ? [`${problem}: ${listed(paths)}. ${advice}`] : [];
  return [
    ...note('Dates or numbers in a local spelling', local, `Read them with strptime or replace.${flags}`),
    ...note('Text in some events and not in others', mixed, 'Check the type that the draft gives.'),
    ...note(
      'Amounts written as text',
      amounts,
      'To add them up, declare them DECIMAL in the EVENT and the TABLE.',
    ),
  ];
}
