// The JSON of a TEST. Its names are checked here, where they can be pointed at; its values when it runs.
import { findByName } from '../../model/names.ts';
import type { Span } from '../../model/span.ts';
import type { SqlType } from '../../model/types.ts';
import { parseJsonTree, stringOf, type JsonNode } from '../../schemas/json-tree.ts';
import { SchemaError } from '../../schemas/schema-error.ts';
import type { JsonText } from '../syntax/ast.ts';
import type { Context, SourceType } from './context.ts';
import { suggest } from './wording.ts';

export function checkGivenFields(
  body: JsonText,
  { source: { source }, type }: SourceType,
  context: Context,
): void {
  const visit = (node: JsonNode, expected: SqlType, owner: string): void => {
    if (expected.kind === 'list' && node.type === 'array') {
      for (const item of node.children!) visit(item, expected.element, owner);
    }
    for (const [key, value] of membersOf(node)) {
      if (expected.kind === 'map') visit(value, expected.value, owner);
      if (expected.kind !== 'struct') continue;
      const text = stringOf(key)!;
      const field =
        findByName(expected.fields, text, ({ name }) => name) ??
        expected.fields.find(({ aliases }) => aliases?.includes(text));
      if (field !== undefined) visit(value, field.type, field.name);
      else {
        const at = spanOf(key, body, context);
        const advice = suggest(
          { text, at },
          expected.fields.map(({ name }) => name),
          'fields',
          (name) => JSON.stringify(name),
        );
        context.report('unknown-given-field', at, `${owner} has no field ${text}`, ...advice);
      }
    }
  };
  const routing =
    source.typeBy.kind === 'expr'
      ? source.typeBy.fields.filter(({ name }) => !type.fields.some((field) => field.name === name))
      : [];
  const root = objectOf(body, 'an event', '{"field": "value"}', context);
  if (root !== undefined) visit(root, { kind: 'struct', fields: [...type.fields, ...routing] }, type.name);
}

export function checkHeaders(headers: JsonText, context: Context): [name: string, value: string][] {
  const root = objectOf(headers, 'headers', '{"name": "value"}', context);
  return (root === undefined ? [] : membersOf(root)).flatMap(([key, value]): [string, string][] => {
    if (value.type === 'string') return [[stringOf(key)!, stringOf(value)!]];
    const at = spanOf(value, headers, context);
    const text = JSON.stringify(headers.json.slice(value.offset, value.offset + value.length));
    if (value.type === 'null')
      context.report(
        'bad-given',
        at,
        "a header's value must be a string",
        'for a missing header, leave it out',
      );
    else context.report('bad-given', at, "a header's value must be a string", `write ${text}`, { at, text });
    return [];
  });
}

function objectOf(
  { json, at }: JsonText,
  what: string,
  example: string,
  { report }: Context,
): JsonNode | undefined {
  try {
    const root = parseJsonTree(json);
    if (root.type === 'object') return root;
    report('bad-given', at, `${what} must be a JSON object`, `write ${example}`);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    report(
      'bad-given',
      at,
      'this JSON is too long or too deeply nested',
      'keep only the fields that the test is about',
    );
  }
  return undefined;
}

function membersOf(node: JsonNode): [key: JsonNode, value: JsonNode][] {
  return node.type === 'object' ? node.children!.map(({ children }) => [children![0]!, children![1]!]) : [];
}

function spanOf({ offset, length }: JsonNode, { at }: JsonText, context: Context): Span {
  const positions = context.positions.get(at.file)!;
  return positions.spanOf({ offset: positions.offsetOf(at) + offset, length });
}
