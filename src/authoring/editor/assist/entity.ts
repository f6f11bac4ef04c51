// The things that a word in a map file can name, and the Markdown that describes them.
import type { CompiledProject } from '../../../compiler/project/compile-project.ts';
import type { EventType, Source, Table } from '../../../model/plan.ts';
import type { Span } from '../../../model/span.ts';
import type { SqlType } from '../../../model/types.ts';

export type EntityKind =
  'column' | 'symbol' | 'field' | 'event' | 'table' | 'source' | 'type' | 'meta' | 'function' | 'keyword';

/** Something that can be named at the cursor. Completion lists them all, and hover takes the one that is written. */
export interface Entity {
  kind: EntityKind;
  name: string;
  /** The name as it must be typed. Empty where the entity is being declared, so that completion does not offer it. */
  spelling: string;
  detail?: string;
  /** The type of a column, a field or a variable. */
  type?: SqlType;
  members?: () => Entity[];
  /** Returns the hover text, as Markdown. */
  describe?: () => string;
  locate?: () => Span[];
}

export interface SourcedType {
  source: Source;
  type: EventType;
}

/** The file, the table and the sources that a statement belongs to. */
export interface StatementContext {
  project: CompiledProject;
  file: string;
  table: Table | undefined;
  sources: Source[];
}

/** The hover texts of the clauses whose name says too little: an example, and what it does. */
const CLAUSE_NOTES: Partial<Record<string, [example: string, note: string]>> = {
  ARCHIVE: [
    'ARCHIVE 400 DAYS',
    'Keeps each message as it came, with what the mappings leave out or mask, so that `eventfold rebuild` can map it again. With no period, it keeps them for ever.',
  ],
  PAYLOAD: [
    'PAYLOAD after.payload',
    'The event is inside this field: an object, JSON text, Avro or Protobuf bytes, or a list of them. A name is looked up in the payload, and then in the envelope.',
  ],
  'CLUSTER BY': [
    'CLUSTER BY driverId',
    "Maintenance sorts each variant's rows by these columns, so that a query for one of their values reads little else.",
  ],
  'PUBLISH TO': [
    "PUBLISH TO 'ride-activity'",
    "Sends each committed row to this topic, exactly once, as Avro under its message's key.",
  ],
  UNIQUE: [
    'UNIQUE (eventId, eventTime)',
    'Stores the first row with each value of the key, and counts later ones as duplicates. The columns are `NOT NULL`, and one is a time.',
  ],
  RETAIN: [
    'RETAIN 90 DAYS',
    'Maintenance removes the rows that are older than this, by the time in `PARTITION BY`.',
  ],
  DROPPED: [
    'DROPPED note, card.tries',
    'Names columns or members that are gone on purpose. A later column of the same name is a new one.',
  ],
};

export function keywords(list: string): Entity[] {
  return list.split(', ').map((name) => {
    const note = CLAUSE_NOTES[name];
    return { kind: 'keyword', name, spelling: name, ...(note && { describe: () => hoverText(...note) }) };
  });
}

/** Escapes text from schemas and mappings, which must not become links or images. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&#|~]/g, '\\$&');
}

/** A hover text: a block of code, followed by paragraphs of Markdown. */
export function hoverText(code: string, ...paragraphs: (string | undefined | false)[]): string {
  const fence = '`'.repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return [`${fence}eventfold\n${code}\n${fence}`, ...paragraphs].filter(Boolean).join('\n\n');
}
