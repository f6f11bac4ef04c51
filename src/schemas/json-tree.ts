// JSON with the position of every value, so that a mistake in a schema can be pointed at.
import { parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { LosslessNumber } from 'lossless-json';
import { SchemaError } from './schema-error.ts';

export type JsonNode = Node;

export const MAX_SCHEMA_CHARACTERS = 8_000_000;
export const MAX_JSON_DEPTH = 400;
export const TOO_DEEP = `the schema is nested deeper than the limit of ${MAX_JSON_DEPTH} levels`;

const PROBLEMS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  PropertyNameExpected: 'expected a name in double quotes',
  ValueExpected: 'expected a value',
  ColonExpected: 'expected a colon',
  CommaExpected: 'expected a comma',
  CloseBraceExpected: 'a { is never closed',
  CloseBracketExpected: 'a [ is never closed',
  EndOfFileExpected: 'there is more text after its end',
  UnexpectedEndOfString: 'a string is never closed',
  UnexpectedEndOfComment: 'a comment is never closed',
};

export function requireShort(text: string): void {
  if (text.length > MAX_SCHEMA_CHARACTERS) {
    throw new SchemaError(
      `the schema is longer than the limit of ${MAX_SCHEMA_CHARACTERS} characters`,
      'split it into schemas that refer to each other by name',
    );
  }
}

/** Throws SchemaError. Comments are accepted, because Avro's Java parser accepts them. */
export function parseJsonTree(text: string): JsonNode {
  requireShort(text);
  const errors: ParseError[] = [];
  let root: JsonNode | undefined;
  try {
    root = parseTree(text.replace(/^\uFEFF/, ' '), errors);
  } catch (error) {
    throw error instanceof RangeError ? new SchemaError(TOO_DEEP) : error;
  }
  if (root === undefined && text.trim() === '') throw new SchemaError('the schema is empty');
  if (errors[0] !== undefined) throw syntaxError(text, errors[0]);
  checkDepth(root!, 1);
  return root!;
}

function syntaxError(text: string, error: ParseError): SchemaError {
  const found = text.slice(error.offset, error.offset + Math.min(error.length, 30));
  const problem = PROBLEMS[printParseErrorCode(error.error)] ?? `unexpected ${JSON.stringify(found)}`;
  let help: string | undefined;
  if (/^['‘’“”]/.test(found)) help = 'JSON takes only straight double quotes: "';
  else if (/^[\p{Zs}\p{Cf}]/u.test(found)) {
    const code = found.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
    help = `U+${code} is an invisible character that JSON does not allow: type a plain space in its place`;
  } else if (/^[\]}]/.test(found) && text.slice(0, error.offset).trimEnd().endsWith(',')) {
    help = `remove the comma before ${found}`;
  }
  return new SchemaError(`the schema is not valid JSON: ${problem}`, help, error);
}

function checkDepth(node: JsonNode, depth: number): void {
  if (depth > MAX_JSON_DEPTH) throw new SchemaError(TOO_DEEP, undefined, node);
  for (const child of node.children ?? []) checkDepth(child, node.type === 'property' ? depth : depth + 1);
}

/** The value of an object's member. The last one counts where a name is repeated, as in JSON.parse. */
export function memberOf(node: JsonNode, name: string): JsonNode | undefined {
  if (node.type !== 'object') return undefined;
  return node.children!.findLast((property) => property.children![0]!.value === name)?.children![1];
}

export function stringOf(node: JsonNode | undefined): string | undefined {
  return node?.type === 'string' ? (node.value as string) : undefined;
}

export function wholeNumberOf(node: JsonNode | undefined): number | undefined {
  return node?.type === 'number' && Number.isSafeInteger(node.value) ? (node.value as number) : undefined;
}

/** The plain value, with every number as a LosslessNumber. `text` is what the tree was parsed from. */
export function losslessValueOf(node: JsonNode, text: string): unknown {
  switch (node.type) {
    case 'number':
      return new LosslessNumber(text.slice(node.offset, node.offset + node.length));
    case 'array':
      return node.children!.map((child) => losslessValueOf(child, text));
    case 'object':
      return Object.fromEntries(
        node.children!.map(({ children }) => [children![0]!.value, losslessValueOf(children![1]!, text)]),
      );
    default:
      return node.value;
  }
}
