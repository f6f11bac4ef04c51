// eventfold's table properties, and the checks that a table is eventfold's to use. docs/storage.md describes each property.
import type { Catalog } from '../iceberg/catalog/catalog.ts';
import type { Update } from '../iceberg/spec/updates.ts';
import { shownPath } from '../iceberg/storage/storage.ts';
import { dataFolder, type IcebergTable, unreadable } from '../iceberg/table.ts';
import { UserError } from '../model/errors.ts';

/** The storage format that is written. Earlier ones are read as they are, and actions/migrate.ts upgrades them. */
export const FORMAT_VERSION = 2;
const READABLE_FORMATS = ['1', '2'];

export const PROPERTY = {
  formatVersion: 'eventfold.format-version',
  runtime: 'eventfold.runtime',
  fields: 'eventfold.fields',
  revisions: 'eventfold.revisions',
  lineage: 'eventfold.lineage',
  rules: 'eventfold.rules',
  generation: 'eventfold.generation',
  ruleOutline: 'eventfold.rule-outline',
  clusterBy: 'eventfold.cluster-by',
  unique: 'eventfold.unique',
  uniqueSurvey: 'eventfold.unique-survey',
  retain: 'eventfold.retain',
  dropped: 'eventfold.dropped',
  owner: 'eventfold.owner',
  comment: 'comment',
  commits: 'eventfold.commits',
  rows: 'eventfold.rows',
  newestRows: 'eventfold.newest-rows',
  partitions: 'eventfold.partitions',
  undeclared: 'eventfold.undeclared',
  fillCounts: 'eventfold.fill-counts',
  ingested: 'eventfold.ingested',
  ledger: 'eventfold.ledger',
  lastCorrection: 'eventfold.last-correction',
  erasures: 'eventfold.erasures',
  lastErasure: 'eventfold.last-erasure',
  unfolded: 'eventfold.unfolded',
  unaccepted: 'eventfold.unaccepted',
  rewriteUpTo: 'eventfold.rewrite-up-to',
  sweptBefore: 'eventfold.swept-before',
  outbox: 'eventfold.outbox',
  secrets: 'eventfold.secrets',
  archiveOf: 'eventfold.archive.of',
  rejectsQueue: 'eventfold.rejects.queue',
  rejectsOf: 'eventfold.rejects.of',
  rejectsApplied: 'eventfold.rejects.applied',
};

export function jsonProperty<T>(table: IcebergTable, name: string, absent: T): T {
  const text = table.metadata.properties[name];
  try {
    return text === undefined ? absent : (JSON.parse(text) as T);
  } catch (error) {
    throw unreadable(table.name, `property ${name}`, error);
  }
}

export function setJsonProperties(values: Record<string, unknown>): Update {
  const texts = Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)] as const);
  return { action: 'set-properties', updates: Object.fromEntries(texts) };
}

export function isEventfoldTable(table: IcebergTable): boolean {
  return table.metadata.properties[PROPERTY.formatVersion] !== undefined;
}

export function isRejectsTable(table: IcebergTable): boolean {
  return PROPERTY.rejectsOf in table.metadata.properties;
}

/** The source whose archive this is. It is also given for the archive's rejects table, which stays empty. */
export function archivedSource(table: IcebergTable): string | undefined {
  return table.metadata.properties[PROPERTY.archiveOf];
}

export function formatOf(table: IcebergTable): number {
  return Number(table.metadata.properties[PROPERTY.formatVersion]);
}

export function requireEventfoldTable(table: IcebergTable): void {
  const { name, metadata } = table;
  if (!isEventfoldTable(table)) {
    throw new UserError(
      `table ${name} in ${shownPath(table.storage, table.root)} was not made by eventfold`,
      'give your table another name, or choose another folder with --warehouse',
    );
  }
  const version = metadata.properties[PROPERTY.formatVersion]!;
  if (!READABLE_FORMATS.includes(version)) {
    throw new UserError(
      `table ${name} has storage format ${version}, and this eventfold knows only formats ${READABLE_FORMATS.join(' and ')}`,
      'upgrade eventfold',
    );
  }
  if (metadata['format-version'] !== 2) {
    throw new UserError(
      `table ${name} is an Iceberg v${metadata['format-version']} table, and eventfold knows only v2`,
      'restore it from before it was converted, or give your table another name',
    ).advisingReloadOf(name);
  }
}

/** Has a local cache drop its copies of the files that were deleted after an erasure. A failure is tried again next time. */
export async function dropErasedCopies(table: IcebergTable): Promise<void> {
  const occasion = table.metadata.properties[PROPERTY.lastErasure];
  if (occasion === undefined) return;
  const { atMs: beforeMs } = jsonProperty(table, PROPERTY.lastErasure, { atMs: 0 });
  await table.storage.dropDeletedCopies?.(dataFolder(table), { occasion, beforeMs }).catch(() => {});
}

/** Gives a function that loads the table's newest version, and fails if the table was deleted or replaced. */
export function reloader(catalog: Catalog, opened: IcebergTable): () => Promise<IcebergTable> {
  return async () => {
    const table = await catalog.load(opened.name);
    if (table?.metadata['table-uuid'] !== opened.metadata['table-uuid']) {
      throw new UserError(
        `table ${opened.name} was ${table ? 'replaced' : 'deleted'} while eventfold was writing to it`,
        'start again to write to the table as it is now',
      );
    }
    requireEventfoldTable(table);
    await dropErasedCopies(table);
    return table;
  };
}

export const FLINK = 'flink';
/** The property in which a handover records the topics of the table's sources. The job reads it too. */
export const FLINK_TOPICS = 'eventfold.flink.topics';

/** Whether the table was handed over to Flink, which freezes its offsets and counts. Its rejects table has no mark. */
export function isOnFlink(table: IcebergTable): boolean {
  return table.metadata.properties[PROPERTY.runtime] === FLINK;
}

/** Whatever maps messages or moves offsets checks this on each attempt to commit. */
export function requireNotOnFlink(table: IcebergTable): void {
  if (!isOnFlink(table)) return;
  throw new UserError(
    `table ${table.name} was handed over to Flink, so only its Flink job can map messages into it`,
    'run, ingest, replay, rebuild and rewind do not work on it. To map its messages again, or without Flink, give it a new name; ' +
      'eventfold rebuild fills the new table from the archive, if its source has one.',
  ).advisingReloadOf(table.name);
}
