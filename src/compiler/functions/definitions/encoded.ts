// The functions that read values as Kafka Connect and Debezium encode them.
import type { Expr } from '../../../model/expr.ts';
import { javaTries } from '../../../model/java.ts';
import { asDecimal, decimal, MAX_PRECISION } from '../../../model/sql-types.ts';
import { textOf, tries, type FunctionDefinition, type Refusal, type Signature } from '../definition.ts';
import { checkedDate } from '../support/calendar.ts';
import { fromBase64, fromEpoch, fromMidnight, fromUnscaled } from '../support/encoded.ts';

const UNITS = ['millis', 'micros', 'nanos'];

function refuseUnit([, arg]: Expr[]): Refusal | undefined {
  if (UNITS.includes(textOf(arg))) return undefined;
  return { arg, message: `${textOf(arg)} is not a unit here`, help: `the units are ${UNITS.join(', ')}` };
}

function placesOf(args: Expr[]): number {
  const last = args.at(-1)!;
  return last.op === 'literal' && last.value !== null ? Number(last.value) : NaN;
}

const UNSCALED: Omit<Signature, 'params'> = {
  returns: (args) => decimal(MAX_PRECISION, placesOf(args)),
  returnsText: 'DECIMAL',
  refuse: (args) =>
    placesOf(args) >= 0 && placesOf(args) <= MAX_PRECISION
      ? undefined
      : {
          arg: args.at(-1),
          message: `the result's scale must be a constant from 0 to ${MAX_PRECISION}`,
          help: 'where the scale varies, add the one to store: from_unscaled(price.value, price.scale, 4)',
        },
  code: (call, bytes, scale) => call.call(fromUnscaled, bytes, scale, asDecimal(call.type).scale, call.at),
};

export const ENCODED: FunctionDefinition[] = [
  {
    name: 'from_unscaled',
    description:
      'The decimal whose digits are these bytes, a big-endian integer, with the point so many places from its end. A third ' +
      "argument is the result's scale. A number that would have to be rounded rejects the event.",
    signatures: [
      { params: ['bytes', 'int'], ...UNSCALED },
      { params: ['bytes', 'int', 'int'], ...UNSCALED },
    ],
    java: ({ type, at }, bytes, scale) =>
      `Encoded.fromUnscaled(${bytes}, ${scale}, ${asDecimal(type).scale}, ${at})`,
    notInDuckDb: true,
    examples: [
      ["from_unscaled(from_base64('B88='), 2)", '19.99'],
      ["from_unscaled(from_base64('/4U='), 1, 3)", '-12.300'],
    ],
  },
  {
    name: 'from_base64',
    description: 'The bytes that the text encodes.',
    signatures: [tries(['string'], 'bytes', fromBase64)],
    java: javaTries('Encoded.fromBase64'),
    examples: [["from_base64('dGVh')", 'tea']],
  },
  {
    name: 'make_date',
    description: 'The date that is so many days after 1970 began.',
    signatures: [tries(['int'], 'date', checkedDate)],
    java: javaTries('Times.checkedDate'),
    examples: [['make_date(19782)', '2024-02-29']],
  },
  {
    name: 'from_epoch',
    description:
      "The time that is so many `'millis'`, `'micros'` or `'nanos'` after 1970 began, rounded down to a microsecond.",
    signatures: [{ ...tries(['bigint', 'text'], 'timestamp', fromEpoch), refuse: refuseUnit }],
    java: javaTries('Encoded.fromEpoch'),
    notInDuckDb: true,
    examples: [["from_epoch(1700000000123456789, 'nanos')", '2023-11-14 22:13:20.123456']],
  },
  {
    name: 'from_midnight',
    description: 'The time of day that is so many of those units after midnight.',
    signatures: [{ ...tries(['bigint', 'text'], 'time', fromMidnight), refuse: refuseUnit }],
    java: javaTries('Encoded.fromMidnight'),
    notInDuckDb: true,
    examples: [["from_midnight(49500000, 'millis')", '13:45:00']],
  },
];
