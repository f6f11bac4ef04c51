// YAML as the tree that JSON gives, with each value at its position in the YAML text.
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { MAX_JSON_DEPTH, requireShort, TOO_DEEP, type JsonNode } from './json-tree.ts';
import { SchemaError } from './schema-error.ts';

/** An alias repeats its anchor's nodes, so a short text can stand for very many. */
const MAX_NODES = 1_000_000;

type Building = { -readonly [K in keyof JsonNode]: JsonNode[K] };

export const isYaml = (path: string): boolean => /\.ya?ml$/i.test(path);

/** Throws SchemaError. */
export function parseYamlTree(text: string): JsonNode {
  requireShort(text);
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  const document = yaml.parseDocument(text, { prettyErrors: false });
  const [error] = document.errors;
  if (error)
    throw new SchemaError(`the schema is not valid YAML: ${error.message}`, undefined, {
      offset: error.pos[0],
      length: 1,
    });
  if (!document.contents) throw new SchemaError('the schema is empty');
  let nodeCount = 0;

  const resolved = (written: unknown): unknown =>
    yaml.isAlias(written) ? written.resolve(document) : written;

  /** The pairs of the maps that `<<` merges come first, since the last of a name counts. */
  function pairsOf(map: Yaml.YAMLMap, depth: number): Yaml.Pair[] {
    if (depth > MAX_JSON_DEPTH || ++nodeCount > MAX_NODES) throw new SchemaError(TOO_DEEP);
    const isMerge = ({ key }: Yaml.Pair): boolean => yaml.isScalar(key) && key.value === '<<';
    const merged = map.items
      .filter(isMerge)
      .flatMap(({ value }) => (yaml.isSeq(value) ? value.items.toReversed() : [value]));
    const inherited = merged
      .map(resolved)
      .filter(yaml.isMap)
      .flatMap((each) => pairsOf(each, depth + 1));
    return [...inherited, ...map.items.filter((pair) => !isMerge(pair))];
  }

  function nodeOf(written: unknown, parent: JsonNode | undefined, depth: number): Building {
    if (depth > MAX_JSON_DEPTH) throw new SchemaError(TOO_DEEP);
    if (++nodeCount > MAX_NODES)
      throw new SchemaError(`the schema's aliases come to more than the limit of ${MAX_NODES} values`);
    const value = resolved(written);
    const [offset = parent?.offset ?? 0, end = offset] = (yaml.isNode(value) && value.range) || [];
    const node: Building = { type: 'null', value: null, offset, length: end - offset, parent };
    if (yaml.isSeq(value)) {
      return Object.assign(node, {
        type: 'array',
        value: undefined,
        children: value.items.map((item) => nodeOf(item, node, depth + 1)),
      });
    }
    if (yaml.isMap(value)) {
      const children = pairsOf(value, depth).map((pair) => {
        const property: Building = { type: 'property', offset, length: 0, parent: node };
        const key = nodeOf(pair.key, property, depth + 1);
        property.children = [
          { ...key, type: 'string', value: String(key.value) },
          nodeOf(pair.value, property, depth + 1),
        ];
        return Object.assign(property, { offset: key.offset, length: key.length });
      });
      return Object.assign(node, { type: 'object', value: undefined, children });
    }
    const scalar: unknown = yaml.isScalar(value) ? value.value : null;
    return ['string', 'number', 'boolean'].includes(typeof scalar)
      ? Object.assign(node, { type: typeof scalar, value: scalar })
      : node;
  }

  return nodeOf(document.contents, undefined, 1);
}
