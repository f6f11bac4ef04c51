// The functions and operators on text.
import type { Expr } from '../../../model/expr.ts';
import { type JavaCall, javaCalls, javaTries } from '../../../model/java.ts';
import { isNested, STRING } from '../../../model/sql-types.ts';
import { castAdvice } from '../cast-advice.ts';
import { calls, tries, type JsCall, type FunctionDefinition, type Signature, textOf } from '../definition.ts';
import { countOf, splitPartStep, substringStep } from '../shortcuts/slice.ts';
import { concatBytes } from '../support/bytes.ts';
import { hexDigest } from '../support/hash.ts';
import { keyedHash } from '../support/secrets.ts';
import * as text from '../support/text.ts';
import { CONCAT_LISTS, CONTAINS_ITEM } from './lists.ts';

/** The greatest length that DuckDB's substring takes. */
const ALL_THE_REST = '4294967295n';

const LENGTH: FunctionDefinition = {
  name: 'length',
  description: 'The number of characters in text, or of elements in a list.',
  signatures: [
    calls(['string'], 'bigint', text.textLength),
    { params: ['list'], returns: 'bigint', code: (_, list) => `BigInt(${list}.length)` },
  ],
  java: ({ args }, value) =>
    args[0]!.type.kind === 'list' ? `((long) ${value}.size())` : `Text.length(${value})`,
  hint,
  examples: [["length('café')", '4']],
};

function method(name: string): Signature {
  return {
    params: ['string', 'string'],
    returns: 'boolean',
    code: (_, value, part) => `${value}.${name}(${part})`,
  };
}

function digest(name: 'md5' | 'sha256', algorithm: string, example: [string, string]): FunctionDefinition {
  const code = (call: JsCall, value: string): string => call.call(hexDigest, `"${name}"`, value);
  return {
    name,
    description: `The ${algorithm} hash, in hexadecimal.`,
    signatures: (['string', 'bytes'] as const).map((kind) => ({ params: [kind], returns: 'string', code })),
    java: (_, value) => `Bytes.digest("${algorithm}", ${value})`,
    hint,
    examples: [example],
  };
}

function hint([first]: Expr[]): string | undefined {
  if (!first || first.type.kind === 'string' || first.type.kind === 'enum') return undefined;
  return isNested(first.type) ? undefined : `it takes text: ${castAdvice(first.type, STRING)}`;
}

export const TEXT: FunctionDefinition[] = [
  {
    name: '||',
    syntax: 'a || b',
    description: 'Joins text, bytes or lists. Other values are cast to text.',
    signatures: [
      { params: ['string', 'string'], returns: 'string', code: (_, a, b) => `(${a} + ${b})` },
      calls(['bytes', 'bytes'], 'bytes', concatBytes),
      { params: ['scalar', 'scalar'], returns: 'string', code: (_, a, b) => `(${a} + ${b})` },
      CONCAT_LISTS,
    ],
    java: ({ type }, a, b) =>
      type.kind === 'string'
        ? `(${a} + ${b})`
        : `${type.kind === 'list' ? 'Lists' : 'Bytes'}.concat(${a}, ${b})`,
    shortcut: { joinsText: true },
    examples: [["'ride-' || 42", 'ride-42']],
  },
  {
    name: 'concat',
    onNull: 'skip',
    description: 'Joins values as text. Unlike `||`, it leaves NULLs out.',
    signatures: [
      {
        params: ['scalar'],
        repeats: true,
        returns: 'string',
        takesNull: true,
        nullable: false,
        code: (call: JsCall, ...parts: string[]): string => {
          const texts = parts.map((part, i) =>
            part === 'null' ? '""' : call.args[i]!.nullable ? `(${part} ?? "")` : part,
          );
          return `(${texts.join(' + ')})`;
        },
      },
    ],
    java: javaCalls('Text.concat'),
    hint: (args) => (args.some(({ type }) => type.kind === 'list') ? 'join lists with ||' : undefined),
    shortcut: { joinsText: true },
    examples: [["concat('a', NULL, 1)", 'a1']],
  },
  {
    name: 'lower',
    description: 'In lower case.',
    signatures: [calls(['string'], 'string', text.lower)],
    java: javaCalls('LetterCase.lower'),
    hint,
    examples: [["lower('ÉCOLE')", 'école']],
  },
  {
    name: 'upper',
    description: 'In upper case, one character for each character.',
    signatures: [calls(['string'], 'string', text.upper)],
    java: javaCalls('LetterCase.upper'),
    hint,
    examples: [["upper('straße')", 'STRAẞE']],
  },
  {
    name: 'trim',
    description:
      'Removes spaces, or the given characters, from both ends. Tabs and line ends are not spaces.',
    signatures: [
      calls(['string'], 'string', text.trimSpaces),
      calls(['string', 'string'], 'string', text.trimCharacters),
    ],
    java: javaCalls('Text.trim'),
    hint,
    examples: [["trim('--a-b--', '-')", 'a-b']],
  },
  LENGTH,
  { ...LENGTH, name: 'len', description: 'The same as `length`.', examples: [['len([1, 2, 3])', '3']] },
  {
    name: 'substring',
    description:
      'The characters from a position, counted from 1 or, if negative, from the end; then how many.',
    signatures: [
      {
        params: ['string', 'bigint'],
        returns: 'string',
        code: (call, value, start) => call.call(text.substring, value, start, ALL_THE_REST, call.at),
      },
      tries(['string', 'bigint', 'bigint'], 'string', text.substring),
    ],
    java: javaTries('Text.substring'),
    hint,
    shortcut: { slice: substringStep },
    examples: [
      ["substring('eventfold', 1, 5)", 'event'],
      ["substring('eventfold', -4)", 'fold'],
    ],
  },
  {
    name: 'replace',
    description: 'Replaces every occurrence of the second text with the third.',
    signatures: [tries(['string', 'string', 'string'], 'string', text.replaceText)],
    java: javaTries('Text.replace'),
    hint,
    examples: [["replace('a-b-c', '-', '_')", 'a_b_c']],
  },
  {
    name: 'split_part',
    description:
      'Splits at a separator and takes one part, counted from 1 or from the end. Empty if there is none.',
    signatures: [calls(['string', 'string', 'bigint'], 'string', text.splitPart)],
    java: javaCalls('Text.splitPart'),
    hint,
    shortcut: { slice: ([, separator, position]) => splitPartStep(textOf(separator), countOf(position)) },
    examples: [["split_part('eu.paris.north', '.', 2)", 'paris']],
  },
  {
    name: 'starts_with',
    description: 'Whether the first text begins with the second.',
    signatures: [method('startsWith')],
    java: (_, value, part) => `${value}.startsWith(${part})`,
    hint,
    examples: [["starts_with('test-17', 'test-')", 'true']],
  },
  {
    name: 'ends_with',
    description: 'Whether the first text ends with the second.',
    signatures: [method('endsWith')],
    java: (_, value, part) => `${value}.endsWith(${part})`,
    hint,
    examples: [["ends_with('a.avsc', '.json')", 'false']],
  },
  {
    name: 'contains',
    description: 'Whether text holds other text, a list an element, or a map a key.',
    signatures: [method('includes'), ...CONTAINS_ITEM],
    java: ({ args }: JavaCall, value: string, part: string): string => {
      const { kind } = args[0]!.type;
      if (kind === 'list') return `Lists.contains(${value}, ${part})`;
      return `${value}.${kind === 'map' ? 'containsKey' : 'contains'}(${part})`;
    },
    hint,
    examples: [["contains(['pool', 'pet'], 'pet')", 'true']],
  },
  {
    name: 'keyed_hash',
    description:
      'The HMAC-SHA-256 hash in hexadecimal, under a [secret](language.md#secrets) from the environment. Unlike a plain hash of an address or a number, it cannot be undone by trying them all.',
    signatures: (['string', 'bytes'] as const).map((kind): Signature => ({
      params: [kind, 'text'],
      returns: 'string',
      refuse: ([, arg]) =>
        /^[a-z]\w*$/i.test(textOf(arg))
          ? undefined
          : {
              arg,
              message: "give a secret's name here, of letters, digits and _, and not the secret itself",
              help: "'people' stands for the variable EVENTFOLD_SECRET_PEOPLE",
            },
      code: (call, value, name) => call.call(keyedHash, value, name),
    })),
    notInDuckDb: true,
    hint,
    examples: [["keyed_hash(nullif('a', 'a'), 'people') IS NULL", 'true']],
  },
  digest('md5', 'MD5', ["md5('abc')", '900150983cd24fb0d6963f7d28e17f72']),
  digest('sha256', 'SHA-256', ["substring(sha256('abc'), 1, 16)", 'ba7816bf8f01cfea']),
];
