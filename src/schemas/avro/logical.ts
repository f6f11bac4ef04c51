import { memberOf, stringOf, wholeNumberOf, type JsonNode } from '../json-tree.ts';
import type { AvroLogical, AvroPrimitive } from './schema.ts';

const UNDERLYING = new Map<string, AvroPrimitive['kind']>([
  ['uuid', 'string'],
  ['date', 'int'],
  ['time-millis', 'int'],
  ['time-micros', 'long'],
  ['timestamp-millis', 'long'],
  ['timestamp-micros', 'long'],
  ['timestamp-nanos', 'long'],
  ['local-timestamp-millis', 'long'],
  ['local-timestamp-micros', 'long'],
  ['local-timestamp-nanos', 'long'],
]);

const UUID_BYTES = 16;

/** The logical type that `node` gives, or nothing where Avro says to ignore it as unknown or invalid. */
export function logicalTypeOf(
  node: JsonNode,
  base: { kind: AvroPrimitive['kind'] } | { kind: 'fixed'; size: number },
): { logical?: AvroLogical } {
  const name = stringOf(memberOf(node, 'logicalType'));
  if (name === undefined) return {};
  if (name === 'decimal') {
    if (base.kind === 'fixed') return decimalOf(node, Math.floor((8 * base.size - 1) * Math.log10(2)));
    return base.kind === 'bytes' ? decimalOf(node, Infinity) : {};
  }
  const valid =
    base.kind === 'fixed' ? name === 'uuid' && base.size === UUID_BYTES : UNDERLYING.get(name) === base.kind;
  return valid ? { logical: { name } as AvroLogical } : {};
}

function decimalOf(node: JsonNode, maxPrecision: number): { logical?: AvroLogical } {
  const precision = wholeNumberOf(memberOf(node, 'precision'));
  const scaleNode = memberOf(node, 'scale');
  const scale = scaleNode === undefined ? 0 : wholeNumberOf(scaleNode);
  if (precision === undefined || precision < 1 || precision > maxPrecision) return {};
  if (scale === undefined || scale < 0 || scale > precision) return {};
  return { logical: { name: 'decimal', precision, scale } };
}
