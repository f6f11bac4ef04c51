// Reads and checks the attributes of one JSON object in an Avro schema: its names, aliases and logical type.
import { shortName } from '../../model/names.ts';
import type { Meaning } from '../../model/types.ts';
import { connectMeaning } from '../connect.ts';
import { memberOf, stringOf, type JsonNode, wholeNumberOf } from '../json-tree.ts';
import { SchemaError } from '../schema-error.ts';
import type { AvroNamed, AvroPrimitive, AvroLogical } from './schema.ts';

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];

// This is looser than Avro's rule for names. Several writers never enforced that rule, so registries and files hold
// names such as user-id, and the specification asks that their data stay readable.
const NAME = /^[^\p{Cc}\p{Cs}]+$/u;

export function isPrimitive(name: string): name is AvroPrimitive['kind'] {
  return PRIMITIVES.includes(name);
}

export function qualify(name: string, namespace: string): string {
  if (name.includes('.')) return name.replace(/^\./, '');
  return namespace === '' ? name : `${namespace}.${name}`;
}

export function namespaceOf(fullName: string): string {
  return fullName.slice(0, Math.max(0, fullName.lastIndexOf('.')));
}

export function required(node: JsonNode, attribute: string, owner: string): JsonNode {
  const value = memberOf(node, attribute);
  if (value === undefined) throw new SchemaError(`${owner} has no "${attribute}"`, undefined, node);
  return value;
}

function asString(node: JsonNode, what: string): string {
  const text = stringOf(node);
  if (text === undefined) throw new SchemaError(`${what} must be a string`, undefined, node);
  return text;
}

export function asList(node: JsonNode, what: string): JsonNode[] {
  if (node.type !== 'array') throw new SchemaError(`${what} must be a list in [ ]`, undefined, node);
  return node.children!;
}

export function asName(node: JsonNode, what: string, name = asString(node, what)): string {
  if (NAME.test(name)) return name;
  throw new SchemaError(
    `${what}, ${JSON.stringify(name)}, is not a valid Avro name`,
    'use letters, digits and _',
    node,
  );
}

export function aliasesOf(node: JsonNode, owner: string): string[] {
  const aliases = memberOf(node, 'aliases');
  if (aliases === undefined || aliases.type === 'null') return [];
  return asList(aliases, `the aliases of ${owner}`).map((alias) => asString(alias, `an alias of ${owner}`));
}

export function namesOf(node: JsonNode, kind: string, enclosing: string): AvroNamed {
  const nameNode = required(node, 'name', `this ${kind}`);
  const given = memberOf(node, 'namespace');
  const fullName = qualify(
    asString(nameNode, `the ${kind}'s name`),
    given === undefined || given.type === 'null' ? enclosing : asString(given, 'a namespace'),
  );
  const namespace = namespaceOf(fullName);
  const name = asName(nameNode, `the ${kind}'s name`, shortName(fullName));
  if (namespace !== '') asName(given ?? nameNode, `the ${kind}'s namespace`, namespace);
  if (isPrimitive(fullName)) {
    throw new SchemaError(`${name} is a primitive type, and cannot name a ${kind}`, undefined, nameNode);
  }
  return { name, fullName, aliases: aliasesOf(node, name).map((alias) => qualify(alias, namespace)) };
}

/** The primitive type that each logical type annotates. */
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

/** The logical type of `node`. An unknown or invalid one is ignored, as the specification requires. */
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

/** What Kafka Connect's converter says that the values stand for. */
export function connectTypeOf(node: JsonNode): { means?: Meaning } {
  const parameters = memberOf(node, 'connect.parameters');
  const parameter = (name: string): unknown => parameters && memberOf(parameters, name)?.value;
  const means = connectMeaning(stringOf(memberOf(node, 'connect.name')), parameter);
  return means ? { means } : {};
}

function decimalOf(node: JsonNode, maxPrecision: number): { logical?: AvroLogical } {
  const precision = wholeNumberOf(memberOf(node, 'precision'));
  const scaleNode = memberOf(node, 'scale');
  const scale = scaleNode === undefined ? 0 : wholeNumberOf(scaleNode);
  if (precision === undefined || precision < 1 || precision > maxPrecision) return {};
  if (scale === undefined || scale < 0 || scale > precision) return {};
  return { logical: { name: 'decimal', precision, scale } };
}
