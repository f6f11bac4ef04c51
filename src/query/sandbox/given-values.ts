// Reads the value of an operand that the query or its caller gives outright.
import { textOf } from '../parameters.ts';
import type { MatchedParameters } from '../protocol.ts';
import { folded, parameterOf, type Expression } from './tree.ts';

export interface GivenValue {
  /** For `other`, nothing is known but that the value is not NULL. */
  kind: 'text' | 'integer' | 'other';
  text: string;
}

const TEXT_TYPE = /^(?:varchar|text|string)$/;
const INTEGER_TYPE = /^(?:smallint|integer|bigint|int[248]?)$/;
/** A cast to one of these gives a value or fails. */
const OTHER_TYPE =
  /^(?:boolean|float|double|decimal|uuid|date|time|timestamp|timestamptz|timestamp with time zone|interval)$/;

function valueOf(text: string, isText: boolean, mayBeInteger: boolean): GivenValue {
  return { kind: isText ? 'text' : mayBeInteger && /^-?\d{1,19}$/.test(text) ? 'integer' : 'other', text };
}

/**
 * The value of a constant, of a parameter, or of a cast of either, which is how a view's defaults and many drivers'
 * parameters are written. Undefined for NULL and for any other expression.
 */
export function givenValueOf(
  node: Expression | undefined,
  parameters: MatchedParameters,
): GivenValue | undefined {
  if (node?.class === 'CAST') {
    const inner = node.try_cast ? undefined : givenValueOf(node.child, parameters);
    const type = folded(node.type_expr?.type_name ?? '');
    if (!inner || ![TEXT_TYPE, INTEGER_TYPE, OTHER_TYPE].some((known) => known.test(type))) return undefined;
    return valueOf(
      inner.text,
      inner.kind === 'text' && TEXT_TYPE.test(type),
      inner.kind !== 'other' && INTEGER_TYPE.test(type),
    );
  }
  const { kind, text: written } = node?.literal ?? {};
  if (kind === 'STRING' || kind === 'INTEGER') return valueOf(written ?? '', kind === 'STRING', true);
  const parameter = parameterOf(node, parameters);
  const text = textOf(parameter);
  if (!parameter || text === undefined) return undefined;
  const type = parameter.kind === 'declared' ? folded(parameter.type) : '';
  return valueOf(
    text,
    parameter.kind === 'value' || TEXT_TYPE.test(type),
    parameter.kind === 'number' || INTEGER_TYPE.test(type),
  );
}
