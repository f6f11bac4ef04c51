// Builds the abstract syntax tree of a statement from Chevrotain's concrete one.
import type { CstNode } from 'chevrotain';
import { K, StringLiteral } from '../../../grammar/tokens.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Span } from '../../model/span.ts';
import { diagnosticOf } from '../diagnostics/catalogue.ts';
import type * as Ast from './ast.ts';
import { buildExprs } from './build-expr.ts';
import { buildJson } from './build-json.ts';
import {
  buildColumns,
  buildName,
  buildNames,
  buildTexts,
  buildType,
  buildWholeNumber,
} from './build-type.ts';
import { has, node, nodes, spanOf, token, tokens, unquote } from './cst.ts';

/** Mistakes that the grammar cannot catch, such as a repeated clause, are added to `problems`. */
export function buildStatement(file: string, statement: CstNode, problems: Diagnostic[]): Ast.Statement {
  const cst = node(statement, 'body');
  const at = spanOf(file, statement);
  switch (cst.name) {
    case 'source':
      return { kind: 'source', name: buildName(file, cst), ...buildSourceClauses(file, cst, problems), at };
    case 'event':
      return {
        kind: 'event',
        name: has(cst, 'path') ? buildFullName(file, node(cst, 'path')) : undefined,
        wireValues: buildTexts(file, cst),
        fields: has(cst, 'fields') ? buildColumns(file, node(cst, 'fields')) : undefined,
        at,
      };
    case 'table':
      return { kind: 'table', name: buildName(file, cst), ...buildTableBody(file, cst, problems), at };
    case 'into':
      return { kind: 'into', table: buildName(file, cst), at };
    case 'from': {
      const [list] = buildExprs(file, cst, 'list');
      const unnest = list && { list, name: buildName(file, cst) };
      const [where] = buildExprs(file, cst, 'where');
      const types = buildPatterns(file, cst);
      return { kind: 'from', types, unnest, where, action: buildAction(file, cst), at };
    }
    case 'for': {
      const types = buildPatterns(file, cst);
      if (has(cst, 'item')) return { kind: 'for-set', types, items: buildItems(file, cst), at };
      const paths = has(cst, 'Star') ? 'all' : nodes(cst, 'path').map((path) => buildNames(file, path));
      return { kind: 'for-ignore', types, paths, at };
    }
    default:
      return buildTest(file, cst, at, problems);
  }
}

type Clauses = Partial<Record<string, CstNode>>;

/** Indexes clauses by their keyword, and reports any that is repeated. */
function clausesOf(file: string, written: CstNode[], problems: Diagnostic[]): Clauses {
  const clauses: Clauses = {};
  for (const clause of written) {
    const keyword = token(clause, 'keyword');
    const { name } = keyword.tokenType;
    const earlier = clauses[name];
    if (!earlier) {
      clauses[name] = clause;
      continue;
    }
    const isList = ['TOPIC', 'SCHEMAS', 'SOURCE', 'PARTITION', 'CLUSTER', 'DROPPED'].includes(name);
    let help = isList ? `write one ${name}, with commas between its values` : 'remove one of the two';
    if (name === 'UNIQUE') help = 'a table has one key: remove one of the two';
    const message = `${name} is already given on line ${spanOf(file, earlier).line}`;
    problems.push(diagnosticOf('repeated-clause', spanOf(file, keyword), message, help));
  }
  return clauses;
}

function buildSourceClauses(file: string, cst: CstNode, problems: Diagnostic[]) {
  const clauses = clausesOf(file, nodes(cst, 'sourceClause'), problems);
  const { TOPIC, START, SCHEMAS, FORMAT, TYPE, PAYLOAD, KEY, ARCHIVE } = clauses;
  const source: Omit<Ast.SourceStatement, 'kind' | 'name' | 'at'> = {};
  if (TOPIC && has(TOPIC, 'MATCHING')) source.topicMatching = buildTexts(file, TOPIC)[0];
  else if (TOPIC) source.topics = buildTexts(file, TOPIC);
  if (START) {
    const start = token(START, 'value');
    if (start.tokenType === StringLiteral)
      source.start = { value: unquote(start.image), at: spanOf(file, start) };
    else source.start = start.tokenType === K.LATEST ? 'latest' : 'earliest';
  }
  if (SCHEMAS) source.schemas = buildTexts(file, SCHEMAS);
  if (FORMAT) {
    const format = token(FORMAT, 'value');
    source.format = {
      value: format.image.toLowerCase() as 'json' | 'avro' | 'protobuf' | 'csv',
      ...(has(FORMAT, 'string') && { delimiter: buildTexts(file, FORMAT)[0] }),
      ...(has(FORMAT, 'encoding') && { value: 'json', isAvro: true }),
      at: spanOf(file, format),
    };
  }
  if (TYPE) {
    const [expr] = buildExprs(file, TYPE);
    source.typeBy = expr ? { kind: 'expr', expr } : { kind: 'union', field: buildName(file, TYPE) };
  }
  if (PAYLOAD && has(PAYLOAD, 'path')) {
    const path = node(PAYLOAD, 'path');
    source.payload = { names: buildNames(file, path), at: spanOf(file, path) };
  } else if (PAYLOAD) {
    const meta = token(PAYLOAD, 'Meta');
    source.payload = { names: [], meta: meta.image.slice(1), at: spanOf(file, meta) };
  }
  if (KEY) {
    const [path] = buildTexts(file, KEY);
    const binary = has(KEY, 'BINARY') && { binary: { at: spanOf(file, token(KEY, 'BINARY')) } };
    source.key = path
      ? { kind: 'file', path }
      : { kind: 'type', type: buildType(file, node(KEY, 'type')), ...binary };
  }
  if (ARCHIVE) {
    const period = has(ARCHIVE, 'period') ? buildPeriod(file, ARCHIVE) : undefined;
    source.archive = { period, at: spanOf(file, ARCHIVE) };
  }
  return source;
}

function buildPeriod(file: string, clause: CstNode): Ast.PeriodSyntax {
  const cst = node(clause, 'period');
  const amount = Number(token(cst, 'NumberLiteral').image.replaceAll('_', ''));
  const [unit] = tokens(cst, 'unit');
  return { amount, unit: unit?.image.toUpperCase(), at: spanOf(file, cst) };
}

function buildPaths(file: string, clause: CstNode): Ast.PathSyntax[] {
  return nodes(clause, 'path').map((path) => ({ names: buildNames(file, path), at: spanOf(file, path) }));
}

function buildTableBody(file: string, cst: CstNode, problems: Diagnostic[]) {
  const clauses = clausesOf(file, nodes(cst, 'tableClause'), problems);
  const {
    SOURCE,
    PARTITION,
    CLUSTER,
    UNIQUE,
    RETAIN,
    DROPPED,
    PUBLISH,
    RECORD,
    COMPATIBILITY,
    OWNER,
    COMMENT,
  } = clauses;
  return {
    columns: buildColumns(file, cst),
    sources: SOURCE && buildNames(file, SOURCE),
    partitionBy:
      PARTITION &&
      nodes(PARTITION, 'partition').map((partition) => {
        const [column, transform] = buildNames(file, partition).reverse();
        return { transform, column: column!, at: spanOf(file, partition) };
      }),
    clusterBy: CLUSTER && buildPaths(file, CLUSTER),
    unique: UNIQUE && { columns: buildPaths(file, UNIQUE), at: spanOf(file, UNIQUE) },
    retain: RETAIN && { period: buildPeriod(file, RETAIN), at: spanOf(file, RETAIN) },
    dropped: DROPPED && buildPaths(file, DROPPED),
    publishTo: PUBLISH && buildTexts(file, PUBLISH)[0],
    record: RECORD && buildTexts(file, RECORD)[0],
    compatibility: COMPATIBILITY && buildNames(file, COMPATIBILITY)[0],
    owner: OWNER && buildTexts(file, OWNER)[0],
    comment: COMMENT && buildTexts(file, COMMENT)[0],
  };
}

function buildFullName(file: string, path: CstNode): Ast.EventStatement['name'] {
  const parts = buildNames(file, path);
  const text = parts.map((part) => part.text).join('.');
  return { text, quoted: parts.some((part) => part.quoted), at: spanOf(file, path) };
}

function buildPatterns(file: string, parent: CstNode): Ast.TypePattern[] {
  return nodes(parent, 'pattern').map((cst) => {
    const quoted = has(cst, 'QuotedName');
    const parts = tokens(cst, 'part').map((part) => part.image);
    const text = quoted ? unquote(token(cst, 'QuotedName').image) : parts.join('');
    return { text, quoted, wildcard: !quoted && text.includes('*'), at: spanOf(file, cst) };
  });
}

function buildAction(file: string, from: CstNode): Ast.FromStatement['action'] {
  if (has(from, 'item')) return { kind: 'emit', items: buildItems(file, from) };
  const [why] = buildTexts(file, from);
  return why ? { kind: 'reject', why } : { kind: 'ignore' };
}

function buildItems(file: string, parent: CstNode): Ast.Item[] {
  return nodes(parent, 'item').map((cst): Ast.Item => {
    const at = spanOf(file, cst);
    const [column] = buildNames(file, cst);
    if (!column)
      return { kind: 'spread', path: nodes(cst, 'path').flatMap((path) => buildNames(file, path)), at };
    const [value] = buildExprs(file, cst);
    if (value) return { kind: 'assign', column, value, at };
    const isBlock = has(cst, 'Less') || has(cst, 'NotEqual');
    return isBlock
      ? { kind: 'block', column, items: buildItems(file, cst), at }
      : { kind: 'column', column, at };
  });
}

function buildTest(file: string, cst: CstNode, at: Span, problems: Diagnostic[]): Ast.TestStatement {
  const { HEADERS, KEY } = clausesOf(file, nodes(cst, 'testClause'), problems);
  const [type] = buildPatterns(file, cst);
  const [keyText] = KEY ? buildTexts(file, KEY) : [];
  return {
    kind: 'test',
    title: buildTexts(file, cst)[0]!,
    type: type && { text: type.text, quoted: type.quoted, at: type.at },
    body: buildJson(file, node(cst, 'jsonObject'), problems),
    headers: HEADERS && buildJson(file, node(HEADERS, 'value'), problems),
    key: keyText
      ? { json: JSON.stringify(keyText.value), at: keyText.at }
      : KEY && buildJson(file, node(KEY, 'value'), problems),
    expect: nodes(cst, 'expectation').map((expectation) => buildExpectation(file, expectation)),
    at,
  };
}

function buildExpectation(file: string, cst: CstNode): Ast.ExpectSyntax {
  const at = spanOf(file, cst);
  const [condition] = buildExprs(file, cst);
  if (condition) return { kind: 'condition', condition, at };
  if (has(cst, 'wholeNumber')) return { kind: 'rows', count: buildWholeNumber(node(cst, 'wholeNumber')), at };
  return { kind: token(cst, 'value').tokenType === K.IGNORED ? 'ignored' : 'rejected', at };
}
