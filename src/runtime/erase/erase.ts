// The `erase` command's job: finds the messages, adds them to the warehouse's list, and has every table follow it.
import { namedTopics } from '../../compiler/topics.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { readNewest } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import { messagesIn, type StreamOffsets, unite } from '../../model/offsets.ts';
import type { Plan } from '../../model/plan.ts';
import { REJECTS_SUFFIX } from '../../model/stored-columns.ts';
import { type Warehouse, warehouseText } from '../../model/warehouse.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { digestCount, finishErasures } from '../../tables/erasure/finish.ts';
import {
  addErasures,
  entryCount,
  type Erasures,
  mergeErasures,
  newErasures,
  newSalt,
  readErasures,
  requireListName,
} from '../../tables/erasure/list.ts';
import { type Keeper, keepersOf } from '../../tables/erasure/remains.ts';
import { erasuresFor, erasureStateOf } from '../../tables/erasure/state.ts';
import { holdsMessages, type StoredFiles, storedFilesOf } from '../../tables/erasure/survey.ts';
import { inGroups, pathsOf } from '../../tables/file-groups.ts';
import { archivedSource, isRejectsTable } from '../../tables/format.ts';
import { holdFiles } from '../../tables/maintenance/hold.ts';
import { REJECTS_MEMORY, StoredData } from '../../tables/stored-data.ts';
import { rowsIn } from '../../tables/origins.ts';
import { isAmong } from '../../tables/outbox/records.ts';
import { findRecords } from '../../tables/outbox/search.ts';
import { chooseTables, storedPairs, lacksRejects, unpairedTables } from '../../tables/stored-pairs.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { writerSchemasOf, type RegistrySettings } from '../pipeline/registry.ts';
import { findDuplicates } from './duplicates.ts';
import { partsChooser } from './parts.ts';
import { copiesAmong, findContaining, type Found, search, type SearchOptions } from './search.ts';

/** The rows of one table that a condition matches, and their messages. */
export interface MatchingRows {
  rows: number;
  origins: StreamOffsets[];
}

export interface EraseOptions extends RegistrySettings, Pick<SearchOptions, 'onProgress'> {
  plan: Plan;
  warehouse: Warehouse;
  /** `match` is given the table's name as the warehouse spells it. */
  where?: { table: string; match: (table: string) => Promise<MatchingRows> } | undefined;
  containing?: string | undefined;
  /** Gives the bytes of messages that no archive has. */
  kafka?: KafkaClient | undefined;
  dryRun?: boolean | undefined;
  /** Is told what is to go, before anything changes. */
  onFound?: ((findings: Findings) => void) | undefined;
}

/** What one table, archive, rejects table or outbox loses. */
export interface TableLoss {
  table: string;
  kind: 'rows' | 'archive' | 'rejects' | 'outbox';
  rows: number;
  /** How many of the rows the condition matches. The others go because their messages do. */
  matching: number;
}

export interface Findings {
  messages: number;
  tables: TableLoss[];
  /** How many of the messages are listed by their origin alone, since their bytes could not be read. */
  withoutBytes: number;
  /** How many duplicates may have an erased key, and could not be read again to tell. */
  unreadDuplicates: number;
}

export interface EraseReport extends Findings {
  dryRun: boolean;
  /** How many data files were rewritten or dropped, those of earlier erasures that this one finished included. */
  rewrittenFiles: number;
  kept: Keeper[];
}

/** Every table of the warehouse. One that cannot be changed must not be passed over in silence. */
async function allPairs(catalog: Catalog, warehouse: Warehouse): Promise<TablePair[]> {
  const pairs = await storedPairs(catalog);
  const [alone] = await unpairedTables(catalog, pairs);
  if (alone) {
    const { message, help } = isRejectsTable(alone)
      ? { message: `table ${alone.name} is left from a table that was dropped`, help: 'drop it too' }
      : lacksRejects(alone.name);
    throw new UserError(message, `nothing was erased; ${help}`);
  }
  if (pairs.length === 0)
    throw new UserError(
      `${warehouseText(warehouse)} has no tables, so nothing was erased`,
      'check --warehouse',
    );
  for (const { opened } of pairs) await erasuresFor(catalog, opened.main);
  return pairs;
}

function tableNamed(pairs: TablePair[], given: string): string {
  const names = pairs.map(({ name }) => name);
  const [main] = chooseTables(names, [given]) as [string];
  return findByName([main], given, String) ?? main + REJECTS_SUFFIX;
}

async function lossOf(
  data: StoredData,
  stored: StoredFiles,
  origins: StreamOffsets[],
): Promise<Omit<TableLoss, 'matching'>> {
  const { table, side, files } = stored;
  let rows = 0;
  for (const group of origins.length > 0 ? inGroups(files) : [])
    rows += rowsIn(await data.origins(table, pathsOf(group), origins));
  const kind = side === 'rejects' ? side : archivedSource(table) === undefined ? 'rows' : 'archive';
  return { table: table.name, kind, rows };
}

async function addToList({ catalog, list }: SearchOptions, found: Partial<Erasures>): Promise<void> {
  const added = newErasures(mergeErasures([found]), await readErasures(catalog));
  if (entryCount(added) === 0 || (await addErasures(catalog, list.salt, added))) return;
  throw new UserError(
    'another erase made the list of erasures at the same time, so nothing was erased',
    'erase again',
  );
}

/** Lists what was found, and takes it out of the tables. Gives the number of files that held any of it. */
async function carryOut(
  context: SearchOptions,
  found: Found,
  matchAgain: () => Promise<MatchingRows | undefined>,
): Promise<number> {
  const { catalog, data, stored, list, signal, onProgress } = context;
  await addToList(context, found);
  // The search has looked for the new digests only, which is enough where the earlier erasures are finished.
  const paths = stored
    .filter(
      (files) => holdsMessages(files) && erasureStateOf(files.pair.opened.main).applied === list.version,
    )
    .flatMap(({ files }) => pathsOf(files));
  const searched = { paths: new Set(paths), digests: digestCount(mergeErasures([list, found])) };
  const finish = (): Promise<number> => finishErasures(catalog, { data, searched, signal, onProgress });
  let rewritten = await finish();

  // A duplicate may have come between the search and the moment when its table began to require the list.
  const keys = { ...list, keys: found.keys };
  for (const { pair } of stored.filter(({ side }) => side === 'main')) {
    const seen = found.seenDuplicates.get(pair.name) ?? [];
    const { matching: origins } = await findDuplicates(context, pair, keys, seen);
    if (origins.length === 0) continue;
    await addToList(context, { origins });
    rewritten += await finish();
  }

  // So may a copy, which without an archive shows only by its rows.
  const later = context.kafka && found.messages.length > 0 ? await matchAgain() : undefined;
  const origins = await copiesAmong(context, later?.origins ?? [], found);
  if (origins.length === 0) return rewritten;
  await addToList(context, { origins });
  return rewritten + (await finish());
}

async function keepersIn(catalog: Catalog): Promise<Keeper[]> {
  const keepers = [];
  for (const { despiteRollback } of await storedPairs(catalog))
    keepers.push(...(await readNewest(despiteRollback.loadMain, (main) => keepersOf(catalog, main))));
  return keepers;
}

/** Finds what is to go, and changes nothing. */
async function findAll(
  catalog: Catalog,
  data: StoredData,
  options: EraseOptions,
): Promise<{ context: SearchOptions; found: Found; findings: Findings; named: string | undefined }> {
  const { plan, warehouse, where, containing, kafka, signal, onProgress } = options;
  await requireListName(catalog);
  const before = await readErasures(catalog);
  const pairs = await allPairs(catalog, warehouse);
  const named = where && tableNamed(pairs, where.table);
  const matching = await where?.match(named!);

  const stored: StoredFiles[] = [];
  for (const pair of pairs) stored.push(...(await storedFilesOf(pair)));
  const list = { ...before, salt: before.salt || newSalt() };
  const partsOf = partsChooser(plan, containing);
  const context = {
    catalog,
    plan,
    kafka,
    schemas: writerSchemasOf(options, namedTopics(plan.sources)),
    data,
    stored,
    list,
    partsOf,
    signal,
    onProgress,
  };
  const holding = containing === undefined ? [] : await findContaining(context, containing);
  const found = await search(context, unite([...(matching?.origins ?? []), ...holding]));

  const tables: TableLoss[] = [];
  for (const files of stored) {
    const loss = await lossOf(data, files, found.origins);
    if (loss.rows > 0) tables.push({ ...loss, matching: loss.table === named ? matching!.rows : 0 });
  }
  for (const pair of found.origins.length > 0 ? pairs : []) {
    const { length: rows } = await findRecords(pair, isAmong(found.origins));
    if (rows > 0) tables.push({ table: pair.name, kind: 'outbox', rows, matching: 0 });
  }
  const findings = {
    messages: messagesIn(found.origins),
    tables,
    withoutBytes: messagesIn(found.withoutBytes),
    unreadDuplicates: messagesIn(found.unreadDuplicates),
  };
  return { context, found, findings, named };
}

/** Erases the messages that the options choose, and finishes every earlier erasure that was interrupted or undone. */
export async function erase(options: EraseOptions): Promise<EraseReport> {
  const { warehouse, dryRun = false, signal, onFound } = options;
  const catalog = openCatalog(warehouse);
  const data = new StoredData(REJECTS_MEMORY);
  try {
    const release = holdFiles(() => catalog);
    const { context, found, findings, named } = await findAll(catalog, data, options).finally(release);
    signal?.throwIfAborted();
    onFound?.(findings);
    if (dryRun) return { dryRun, ...findings, rewrittenFiles: 0, kept: [] };
    const rewrittenFiles = await carryOut(context, found, async () => options.where?.match(named!));
    return { dryRun, ...findings, rewrittenFiles, kept: await keepersIn(catalog) };
  } finally {
    await data.close();
  }
}
