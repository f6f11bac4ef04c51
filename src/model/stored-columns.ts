// The columns that every table has beside its declared ones, and those of its rejects table.
import type { Table } from './plan.ts';
import { REJECT_REASONS } from './rejects.ts';
import { BIGINT, INT, STRING } from './sql-types.ts';
import type { Field } from './types.ts';

export const REJECTS_SUFFIX = '_rejects';
/** The table in which a warehouse lists its erased messages. */
export const ERASURES_TABLE = 'eventfold_erasures';

/** The columns that say where a row or a reject came from. Source id, partition and offset identify a message. */
export const ORIGIN_COLUMNS: readonly Field[] = [
  { name: '_type', type: STRING, nullable: true, doc: 'The event type, where it is known' },
  { name: '_source', type: STRING, nullable: false, doc: 'The topic or file name' },
  { name: '_sourceId', type: STRING, nullable: false, doc: "The topic's id or the file's identity" },
  { name: '_sourcePartition', type: INT, nullable: false, doc: '0 for a file' },
  { name: '_offset', type: BIGINT, nullable: false, doc: "In a file, the record's number from 0" },
  { name: '_index', type: INT, nullable: false, doc: 'The position under UNNEST from 0, else 0' },
  { name: '_timestamp', type: { kind: 'timestamptz' }, nullable: true, doc: "Kafka's timestamp" },
];

export const REJECT_COLUMNS: readonly Field[] = [
  { name: 'reason', type: { kind: 'enum', symbols: [...REJECT_REASONS] }, nullable: false },
  { name: 'message', type: STRING, nullable: false },
  { name: 'rejectedAt', type: { kind: 'timestamptz' }, nullable: false },
  { name: 'key', type: { kind: 'bytes' }, nullable: true },
  { name: 'value', type: { kind: 'bytes' }, nullable: true },
  {
    // A list, because Kafka headers may repeat a name.
    name: 'headers',
    type: {
      kind: 'list',
      element: {
        kind: 'struct',
        fields: [
          { name: 'key', type: STRING, nullable: false },
          { name: 'value', type: { kind: 'bytes' }, nullable: true },
        ],
      },
      elementNullable: false,
    },
    nullable: false,
  },
  ...ORIGIN_COLUMNS,
];

export function storedColumns(table: Table): Field[] {
  return [...table.columns, ...ORIGIN_COLUMNS];
}

/** The table whose rejects a table of this name holds, if it is so named. Like SQL, this minds no letter case. */
export function rejectedFrom(name: string): string | undefined {
  return name.toLowerCase().endsWith(REJECTS_SUFFIX) ? name.slice(0, -REJECTS_SUFFIX.length) : undefined;
}
