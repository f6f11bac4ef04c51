// Parses an Avro schema in two steps, declare and then link, so that files can refer to each other in any order.
import { nearestName } from '../../base/nearest-name.ts';
import {
  losslessValueOf,
  memberOf,
  parseJsonTree,
  stringOf,
  wholeNumberOf,
  type JsonNode,
} from '../json-tree.ts';
import { SchemaError, UndefinedTypeError, type TextRange } from '../schema-error.ts';
import {
  aliasesOf,
  asList,
  asName,
  isPrimitive,
  namesOf,
  namespaceOf,
  PRIMITIVES,
  qualify,
  required,
  logicalTypeOf,
  connectTypeOf,
} from './attributes.ts';
import type { AvroEnum, AvroFixed, AvroRecord, AvroType } from './schema.ts';

export type AvroDefinition = AvroRecord | AvroEnum | AvroFixed;

/** Named types from other schemas, by full name. */
interface KnownTypes {
  get(fullName: string): AvroType | undefined;
  keys(): Iterable<string>;
}

export interface DeclaredSchema {
  /** The named types by full name. Records have no fields until `link` has run. */
  defined: Map<string, AvroDefinition>;
  /** Where each definition's name is in the text. */
  nameRanges: Map<AvroDefinition, TextRange>;
  link: Linker;
}

const COMPLEX = ['record', 'enum', 'fixed', 'array', 'map'];

/** Resolves the references in a declared type, and returns the finished type. */
type Linker = (known: KnownTypes) => AvroType;
type ParseState = Omit<DeclaredSchema, 'link'> & { text: string };

/** `known` holds the named types of the schema's references, and gains those defined here. Throws SchemaError. */
export function parseAvroSchema(text: string, known = new Map<string, AvroType>()): AvroType {
  const { defined, link } = declareAvroSchema(text);
  const type = link(known);
  for (const [fullName, definition] of defined) known.set(fullName, definition);
  return type;
}

export function declareAvroSchema(text: string): DeclaredSchema {
  const state: ParseState = { text, defined: new Map(), nameRanges: new Map() };
  return { ...state, link: declare(parseJsonTree(text), '', state) };
}

function declare(node: JsonNode, namespace: string, state: ParseState): Linker {
  if (node.type === 'string') return reference(node, namespace, state);
  if (node.type === 'array') return declareUnion(node, namespace, state);
  if (node.type !== 'object') {
    const help = node.type === 'null' ? 'write "null", in quotes' : undefined;
    throw new SchemaError('a type must be a name, an object or a list of types', help, node);
  }
  const typeNode = required(node, 'type', 'this schema');
  const kind = stringOf(typeNode);
  switch (kind) {
    case undefined:
      throw new SchemaError(
        '"type" must be a name here',
        'remove the { "type": … } around this type',
        typeNode,
      );
    case 'record':
    case 'error':
      return declareRecord(node, namespace, state);
    case 'enum':
      return define(enumOf(node, namespace), node, state);
    case 'fixed':
      return define(fixedOf(node, namespace), node, state);
    case 'array': {
      const items = declare(required(node, 'items', 'this array'), namespace, state);
      return (known) => ({ kind, items: items(known) });
    }
    case 'map': {
      const values = declare(required(node, 'values', 'this map'), namespace, state);
      return (known) => ({ kind, values: values(known) });
    }
    default:
      if (!isPrimitive(kind)) return reference(typeNode, namespace, state);
      return () => ({ kind, ...logicalTypeOf(node, { kind }), ...connectTypeOf(node) });
  }
}

function reference(node: JsonNode, namespace: string, { defined }: ParseState): Linker {
  const name = stringOf(node)!;
  if (isPrimitive(name)) return () => ({ kind: name });
  const fullName = qualify(name, namespace);
  return (known) => {
    // Like Avro's Java library, fall back on a type that has no namespace.
    const type = defined.get(fullName) ?? known.get(fullName) ?? defined.get(name) ?? known.get(name);
    if (type !== undefined) return type;
    const help = helpWithType(name, namespace, [...defined.keys(), ...known.keys()]);
    throw new UndefinedTypeError(name, help, node);
  };
}

function helpWithType(name: string, namespace: string, fullNames: string[]): string {
  if (COMPLEX.includes(name)) {
    return `put the ${name} in an object of its own: "type": { "type": "${name}", … }`;
  }
  const near =
    fullNames.find((fullName) => fullName.endsWith(`.${name}`)) ??
    nearestName(name, [
      ...PRIMITIVES,
      ...COMPLEX,
      ...fullNames.map((fullName) => fullName.replace(`${namespace}.`, '')),
    ]);
  return near === undefined
    ? `add the schema that defines ${qualify(name, namespace)}`
    : `did you mean ${near}?`;
}

function define(definition: AvroDefinition, node: JsonNode, state: ParseState): Linker {
  const nameNode = memberOf(node, 'name')!;
  if (state.defined.has(definition.fullName)) {
    const help = `refer to it by name the second time: "${definition.fullName}"`;
    throw new SchemaError(`${definition.fullName} is defined twice`, help, nameNode);
  }
  state.defined.set(definition.fullName, definition);
  state.nameRanges.set(definition, nameNode);
  return () => definition;
}

function declareRecord(node: JsonNode, enclosing: string, state: ParseState): Linker {
  const record: AvroRecord = {
    kind: 'record',
    ...namesOf(node, 'record', enclosing),
    ...connectTypeOf(node),
    fields: [],
  };
  define(record, node, state);
  const taken = new Set<string>();
  const fieldList = required(node, 'fields', `the record ${record.name}`);
  const namespace = namespaceOf(record.fullName);
  const fields = asList(fieldList, `the fields of ${record.name}`).map((fieldNode) => {
    const nameNode = required(fieldNode, 'name', `a field of ${record.name}`);
    const name = asName(nameNode, "a field's name");
    if (taken.has(name))
      throw new SchemaError(`${record.name} has two fields named ${name}`, undefined, nameNode);
    taken.add(name);
    const type = declare(required(fieldNode, 'type', `the field ${name}`), namespace, state);
    const given = memberOf(fieldNode, 'default');
    const attributes = {
      name,
      aliases: aliasesOf(fieldNode, name),
      default: given && losslessValueOf(given, state.text),
      doc: stringOf(memberOf(fieldNode, 'doc')),
    };
    return { attributes, type };
  });
  return (known) => {
    record.fields = fields.map(({ attributes, type }) => ({ ...attributes, type: type(known) }));
    return record;
  };
}

function enumOf(node: JsonNode, namespace: string): AvroEnum {
  const names = namesOf(node, 'enum', namespace);
  const symbols = new Set<string>();
  const symbolList = required(node, 'symbols', `the enum ${names.name}`);
  for (const item of asList(symbolList, `the symbols of ${names.name}`)) {
    const symbol = asName(item, 'a symbol');
    if (symbols.has(symbol))
      throw new SchemaError(`${names.name} has the symbol ${symbol} twice`, undefined, item);
    symbols.add(symbol);
  }
  const given = memberOf(node, 'default');
  const fallback = stringOf(given);
  if (fallback !== undefined && !symbols.has(fallback)) {
    throw new SchemaError(
      `the default of ${names.name}, ${fallback}, is not one of its symbols`,
      undefined,
      given,
    );
  }
  return { kind: 'enum', ...names, symbols: [...symbols], default: fallback };
}

function fixedOf(node: JsonNode, namespace: string): AvroFixed {
  const names = namesOf(node, 'fixed', namespace);
  const given = required(node, 'size', `the fixed ${names.name}`);
  const size = wholeNumberOf(given);
  if (size === undefined || size < 0) {
    throw new SchemaError(`the size of ${names.name} must be a whole number of bytes`, undefined, given);
  }
  return { kind: 'fixed', ...names, size, ...logicalTypeOf(node, { kind: 'fixed', size }) };
}

function declareUnion(node: JsonNode, namespace: string, state: ParseState): Linker {
  const links = node.children!.map((child) => ({ child, link: declare(child, namespace, state) }));
  return (known) => {
    const taken = new Set<string>();
    const branches = links.map(({ child, link }) => {
      const branch = link(known);
      if (branch.kind === 'union') {
        throw new SchemaError('a union cannot hold another union', 'list all the branches in one [ ]', child);
      }
      const name = 'fullName' in branch ? branch.fullName : branch.kind;
      if (taken.has(name)) throw new SchemaError(`this union has ${name} twice`, undefined, child);
      taken.add(name);
      return branch;
    });
    return { kind: 'union', branches };
  };
}
