// Small pieces of JavaScript text.
import type { Value } from '../../model/values.ts';
import { quote, type Program } from './program.ts';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const REPEATABLE = /^(?:[\w$.]+|"[^"\\]*")$/;

export function property(of: string, name: string): string {
  return IDENTIFIER.test(name) ? `${of}.${name}` : `${of}[${quote(name)}]`;
}

export function propertyKey(name: string): string {
  // A plain `__proto__:` would set the prototype.
  if (name === '__proto__') return `[${quote(name)}]`;
  return IDENTIFIER.test(name) ? name : quote(name);
}

export function objectLiteral(entries: [name: string, code: string][]): string {
  return `{ ${entries.map(([name, code]) => `${propertyKey(name)}: ${code}`).join(', ')} }`;
}

export function valueLiteral(value: Value, program: Program): string {
  const inner = (item: Value): string => valueLiteral(item, program);
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'bigint') return value < 0n ? `(${value}n)` : `${value}n`;
  if (Object.is(value, -0)) return '(-0)';
  if (typeof value === 'number' && value < 0) return `(${value})`;
  if (value === null || typeof value !== 'object') return String(value);
  if (value instanceof Uint8Array) return program.once('bytes', `new Uint8Array([${value.join(', ')}])`);
  if (Array.isArray(value)) return `[${value.map(inner).join(', ')}]`;
  if (value instanceof Map) return `new Map([${[...value].map(inner).join(', ')}])`;
  return `(${objectLiteral(Object.entries(value).map(([name, item]) => [name, inner(item)]))})`;
}

export interface Operand {
  code: string;
  nullable: boolean;
}

/** Evaluates each operand once and in order, and hands `use` names that it may repeat. */
export function withNames(codes: string[], program: Program, use: (...names: string[]) => string): string {
  const steps: string[] = [];
  const names = codes.map((code) => {
    if (REPEATABLE.test(code)) return code;
    const name = program.temporary();
    steps.push(`${name} = ${code}`);
    return name;
  });
  const result = use(...names);
  return steps.length === 0 ? result : `(${steps.join(', ')}, ${result})`;
}

/** Null if an operand is, else what `use` makes of them. */
export function unlessNull(
  operands: Operand[],
  program: Program,
  use: (...values: string[]) => string,
): string {
  const codes = operands.map((operand) => operand.code);
  if (!operands.some((operand) => operand.nullable)) return use(...codes);
  return withNames(codes, program, (...names) => {
    const tests = names.filter((_, i) => operands[i]!.nullable).map((name) => `${name} === null`);
    return `(${tests.join(' || ')} ? null : ${use(...names)})`;
  });
}

/** An arrow function with temporaries of its own. */
export function arrow(params: string[], program: Program, body: () => string): string {
  let result = '';
  const declared = program.statements(() => ((result = body()), ''));
  return `(${params.join(', ')}) => ${declared ? `{ ${declared}return ${result}; }` : result}`;
}
