// What the stages of the checker hand to each other.
import type { TextPositions } from '../../base/text-positions.ts';
import type { EventType, Source, Table } from '../../model/plan.ts';
import { endOf, type Span } from '../../model/span.ts';
import type { Field } from '../../model/types.ts';
import type { RecordSchema, SchemaFile, SchemaText } from '../../schemas/language.ts';
import type { BrokenStatement, SourceStatement } from '../syntax/ast.ts';
import type { Fix, Reporter } from './reporter.ts';

export interface CheckContext extends Reporter {
  files: ProjectFiles;
  /** Converts between offsets and spans in each map file, by path. */
  positions: Map<string, TextPositions>;
  /** Whether a statement with a syntax error may be of this kind. */
  hasBroken(keyword: NonNullable<BrokenStatement['keyword']>): boolean;
  /** Whether an EVENT was found outside any source, so that any source may lack a type. */
  hasOrphanEvents: boolean;
}

export interface CheckedSource {
  source: Source;
  statement: SourceStatement;
  /** Whether a mistake already reported may hide some of its types. */
  incomplete: boolean;
  /** Types whose fields are unknown after a mistake. They can be named, but no rule is checked against them. */
  invalid: Set<EventType>;
  /** The names of records that are not event types because they are wrappers or parts of others. */
  otherRecords: Set<string>;
  /** The files of its SCHEMAS, without the key's schema. */
  schemaFiles?: SchemaFile[];
  /** The text of every file that was read for those. */
  schemaTexts?: SchemaText[];
  /** Under PAYLOAD, the records that have its path, oldest first. */
  envelopes?: RecordSchema[];
  /** The field of TYPE BY UNION, as its schema spells it. */
  unionField?: string;
  /** The type that stands for undeclared ones. It is the last of the source's types. */
  undeclared?: EventType;
}

export interface CheckedTable {
  table: Table;
  publishAt: Span | undefined;
  nameAt: Span;
  sources: CheckedSource[];
  /** Whether a mistake already reported may hide some of its sources. */
  incomplete: boolean;
  /** Columns whose declaration has a mistake. They can be named, but nothing is checked against them. */
  invalid: Set<Field>;
}

/** An event type with the source that it belongs to. */
export interface SourceType {
  source: CheckedSource;
  type: EventType;
}

export function textOf(context: CheckContext, at: Span): string {
  return context.positions.get(at.file)!.textOf(at);
}

/** An edit that adds a statement after the one at `at`, which may have left out its semicolon. */
export function addStatement(context: CheckContext, at: Span, statement: string): Fix {
  return { at: endOf(at), text: textOf(context, at).endsWith(';') ? `\n${statement};` : `;\n${statement}` };
}

/** All that the compiler sees of a project. Paths are relative to it, with forward slashes, and may start with `../`. */
export interface ProjectFiles {
  maps: { path: string; text: string }[];
  /** The paths that match. A backslash in the pattern escapes the next character. */
  glob(pattern: string): string[];
  /** Throws a UserError if the file cannot be read. */
  read(path: string): string;
}
