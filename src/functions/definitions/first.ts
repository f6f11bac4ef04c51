import { calls, tries, type Definition, type Signature } from '../definition.ts';
import { required } from '../support/failure.ts';
import { fromEpochMs } from '../support/calendar.ts';

const define = (name: string, syntax: string | undefined, signature: Signature): Definition => ({ name, syntax, description: '', examples: [], signatures: [signature] });
const or = (...sides: (boolean | null)[]) => (sides.includes(true) ? true : sides.includes(null) ? null : false);
const and = (...sides: (boolean | null)[]) => (sides.includes(false) ? false : sides.includes(null) ? null : true);
const among = (x: unknown, ...items: unknown[]) => items.includes(x);
const upper = (text: string) => text.toUpperCase();

export const FIRST: Definition[] = [
  ...Object.entries({ '=': '===', '<>': '!==', '<': '<', '<=': '<=', '>': '>', '>=': '>=' }).map(([name, js]) =>
    define(name, name, { params: ['T', 'T'], returns: 'boolean', code: (_, a, b) => `(${a} ${js} ${b})` })),
  define('and', 'AND', { ...calls(['boolean', 'boolean'], 'boolean', and), repeats: true, takesNull: true }),
  define('or', 'OR', { ...calls(['boolean', 'boolean'], 'boolean', or), repeats: true, takesNull: true }),
  define('in', 'IN', { ...calls(['T', 'T'], 'boolean', among), repeats: true }),
  define('not', 'NOT', { params: ['boolean'], returns: 'boolean', code: (_, a) => `(!${a})` }),
  define('is null', 'IS NULL', { params: ['any'], returns: 'boolean', takesNull: true, nullable: () => false, code: (_, a) => `(${a} === null)` }),
  define('||', '||', { params: ['string', 'string'], returns: 'string', code: (_, a, b) => `(${a} + ${b})` }),
  define('coalesce', undefined, { params: ['T'], repeats: true, returns: 'T', takesNull: true, nullable: (args) => args.every((arg) => arg.nullable), code: (_, ...args) => `(${args.join(' ?? ')})` }),
  define('required', undefined, { ...tries(['T'], 'T', required), takesNull: true, nullable: () => false }),
  define('upper', undefined, calls(['string'], 'string', upper)),
  define('epoch_ms', undefined, tries(['bigint'], 'timestamp', fromEpochMs)),
  define('header', undefined, { params: ['text'], returns: 'string', code: () => 'null' }),
];
