// Checks the JSON of a TEST. Its names are checked here, where they can be pointed at, and its values when it runs.
import { findByName, namesOf } from '../../model/names.ts';
import type { Span } from '../../model/span.ts';
import type { SqlType } from '../../model/types.ts';
import { parseJsonTree, stringOf, type JsonNode } from '../../schemas/json-tree.ts';
import { SchemaError } from '../../schemas/schema-error.ts';
import type { JsonText } from '../syntax/ast.ts';
import { suggest } from './advice.ts';
import type { CheckContext, SourceType } from './context.ts';

const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"|--.*|\/\*[^]*?\*\//g;
const MAX_REPORTS = 20;

export function checkGivenFields(
  body: JsonText,
  { source: { source }, type }: SourceType,
  context: CheckContext,
): void {
  let reports = 0;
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
      else if (reports++ < MAX_REPORTS) {
        const at = spanOf(key, body, context);
        const advice = suggest({ text, at }, namesOf(expected.fields), 'fields', (name) =>
          JSON.stringify(name),
        );
        context.report('unknown-given-field', at, `${owner} has no field ${text}`, ...advice);
      }
    }
  };
  const routing =
    source.typeBy.kind === 'expr'
      ? source.typeBy.fields.filter(({ name }) => !type.fields.some((field) => field.name === name))
      : [];
  const root = treeOf(body);
  if (root !== undefined) visit(root, { kind: 'struct', fields: [...type.fields, ...routing] }, type.name);
}

export function checkHeaders(headers: JsonText, context: CheckContext): [name: string, value: string][] {
  const members = membersOf(treeOf(headers));
  for (const [key, value] of members.filter((member) => member[1].type !== 'string').slice(0, MAX_REPORTS)) {
    const help = value.type === 'null' ? 'for a missing header, leave it out' : 'put it in double quotes';
    context.report(
      'bad-test-header',
      spanOf(key, headers, context),
      `the header ${stringOf(key)} must be a string`,
      help,
    );
  }
  return members.map(([key, value]) => [stringOf(key)!, stringOf(value) ?? '']);
}

/** Undefined for malformed JSON, which the map's parser has already reported. */
function treeOf({ json }: JsonText): JsonNode | undefined {
  try {
    return parseJsonTree(json);
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

function membersOf(node: JsonNode | undefined): [key: JsonNode, value: JsonNode][] {
  return node?.type === 'object' ? node.children!.map(({ children }) => [children![0]!, children![1]!]) : [];
}

/**
 * Finds a key in the map file. The JSON has lost its spacing and comments, but has the same strings in the same order.
 */
function spanOf(key: JsonNode, { json, at }: JsonText, context: CheckContext): Span {
  const positions = context.positions.get(at.file)!;
  const index = stringsIn(json.slice(0, key.offset)).length;
  const written = stringsIn(positions.textOf(at))[index];
  if (written === undefined) return at;
  return positions.spanOf({ offset: positions.offsetOf(at) + written.index, length: written[0].length });
}

function stringsIn(text: string): RegExpExecArray[] {
  return [...text.matchAll(STRING_OR_COMMENT)].filter(([found]) => found.startsWith('"'));
}
