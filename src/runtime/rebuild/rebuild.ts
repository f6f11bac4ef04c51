// The `rebuild` command's job: maps stored messages again with today's mappings, and replaces their rows and rejects.
import { spellingHelp } from '../../base/nearest-name.ts';
import { listed } from '../../base/wording.ts';
import { namedTopics } from '../../compiler/topics.ts';
import type { WriterSchemas } from '../../decode/framing.ts';
import { NO_REGISTRY } from '../../decode/writer-schemas.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { archiveName } from '../../model/archive.ts';
import { UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import { type Plan, type Table, UNDECLARED } from '../../model/plan.ts';
import { kindOfMessage } from '../../model/rules.ts';
import { type Warehouse, warehouseText } from '../../model/warehouse.ts';
import { parquetWriter } from '../../parquet/writer.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { holdFiles } from '../../tables/maintenance/hold.ts';
import { storedPairs, writablePairs } from '../../tables/stored-pairs.ts';
import type { TablePair } from '../../tables/table-pair.ts';
import { uniqueKeyOf } from '../../tables/unique/key.ts';
import { catchUpWithArchives } from '../history/catch-up.ts';
import { StoredMessages } from '../history/messages.ts';
import { openTables } from '../pipeline/open-tables.ts';
import { writerSchemasOf, type RegistrySettings } from '../pipeline/registry.ts';
import { fingerprintsOf } from '../pipeline/secrets.ts';
import { requireKnownTopic } from '../pipeline/table-topics.ts';
import { messageCount } from '../pipeline/tally.ts';
import { type Consent, refusalOf } from './consent.ts';
import { DryRun } from './dry-run.ts';
import { type Findings, noFindings } from './findings.ts';
import { TableRebuild, type TableRebuildOptions } from './rebuild-table.ts';
import { reportOf, type TableReport } from './report.ts';
import { isFiltered, type RebuildFilter } from './selection.ts';
import { Shelf } from './shelf.ts';
import { StoredOrigins } from './stored-origins.ts';
import { RebuildTarget } from './target.ts';

export interface RebuildOptions
  extends
    Consent,
    Partial<RegistrySettings>,
    Omit<RebuildFilter, 'kinds'>,
    Partial<Pick<TableRebuildOptions, 'dryRun' | 'onProgress' | 'notify' | 'maxChunkOffsets'>> {
  plan: Plan;
  warehouse: Warehouse;
  /** All that the mappings declare by default. */
  tables?: string[] | undefined;
  /** Only messages of this event type. */
  type?: string | undefined;
  /** For the messages that no archive has. */
  kafka?: KafkaClient | undefined;
  /** Tables that may be rebuilt although the mappings name none of the topics that they have read. */
  acceptMoved?: string[] | undefined;
  /** Is called as each table is done, so that a later failure does not hide it. */
  onReport?: ((report: TableReport) => void) | undefined;
}

interface Context extends RebuildOptions {
  catalog: Catalog;
  schemas: WriterSchemas;
  origins: StoredOrigins;
  shelf: Shelf;
  dry: DryRun | undefined;
}

/** A chunk takes eight bytes of memory an offset. A much smaller one would cut most compacted files. */
const MAX_CHUNK_OFFSETS = 2_000_000;

function chooseDeclared({ tables }: Plan, names: string[]): Table[] {
  const declared = tables.map(({ name }) => name);
  const choose = (name: string): Table => {
    const table = findByName(tables, name, (each) => each.name);
    if (table) return table;
    const help = declared.length > 0 ? `they declare ${listed(declared)}` : 'check --project';
    throw new UserError(`the mappings declare no table ${name}`, spellingHelp(name, declared) ?? help);
  };
  return names.length > 0 ? [...new Set(names.map(choose))] : tables;
}

/** The kinds of message that have this type, in the sources of these tables. */
function kindsOfType({ sources }: Plan, tables: Table[], name: string): string[] {
  const own = sources.filter((source) => tables.some((table) => table.sources.includes(source.name)));
  const kinds = own.flatMap(({ name: source, types, payload }) => {
    const type =
      findByName(types, name, (each) => each.name) ?? findByName(types, name, (each) => each.fullName);
    // A list of events may hold the type beside others.
    return type ? [kindOfMessage(source, type), ...(payload ? [kindOfMessage(source)] : [])] : [];
  });
  if (kinds.length > 0) return kinds;
  const names = own
    .flatMap(({ types }) => types.map((type) => type.name))
    .filter((each) => each !== UNDECLARED);
  throw new UserError(
    `no source of ${listed(tables.map((table) => table.name))} has an event type ${name}`,
    spellingHelp(name, names) ?? `choose one of ${listed(names)}`,
  );
}

function filterOf({ plan, sinceMs, untilMs, type }: RebuildOptions, tables: Table[]): RebuildFilter {
  if ((sinceMs ?? -Infinity) >= (untilMs ?? Infinity))
    throw new UserError(
      '--since is not before --until, so no message could match',
      'swap them, or give an earlier --since',
    );
  return { sinceMs, untilMs, kinds: type === undefined ? undefined : kindsOfType(plan, tables, type) };
}

function rebuildOf(
  context: Context,
  pair: TablePair,
  table: Table,
  filter: RebuildFilter,
): { job: TableRebuild; target: RebuildTarget } {
  const { plan, catalog, kafka, schemas, dry, acceptMoved } = context;
  requireKnownTopic(table, plan.sources, pair.opened.main, acceptMoved);
  fingerprintsOf(table, plan.sources, pair.opened.main);
  const target = new RebuildTarget(pair.opened, table, plan.sources);
  if (target.newSchema && isFiltered(filter)) {
    throw new UserError(
      `table ${table.name} gets a new schema, which needs all its messages mapped again`,
      'leave out --since, --until and --type',
    );
  }
  const hasKey = uniqueKeyOf(target.tables.main) !== undefined;
  const job = new TableRebuild({
    notify: () => {},
    maxChunkOffsets: MAX_CHUNK_OFFSETS,
    ...context,
    pair,
    target,
    selection: { rules: target.rules, filter, takesAll: target.newSchema !== undefined, hasKey },
    hasRegistry: schemas !== NO_REGISTRY,
    writer: parquetWriter,
    onPreview: dry?.add,
    openMessages: () => StoredMessages.open({ catalog, sources: plan.sources, table, kafka, schemas }),
  });
  return { job, target };
}

/** Adds the archived messages that the table has never read, and gives how many those were. */
async function catchUp(context: Context, table: Table, log?: (text: string) => void): Promise<number> {
  const { plan, warehouse, notify, onProgress } = context;
  const [open] = await openTables(warehouse, [table], notify, plan.sources, context.acceptMoved);
  const tally = await catchUpWithArchives(open!, {
    ...context,
    sources: plan.sources,
    log,
    onProgress: (share) => onProgress?.({ table: table.name, done: share, total: 1 }),
  });
  context.signal?.throwIfAborted();
  return tally ? messageCount(tally.counts) : 0;
}

const hasArchive = ({ sources }: Plan, table: Table, listing: string[]): boolean =>
  sources.some(
    ({ name, archive }) => archive && table.sources.includes(name) && listing.includes(archiveName(name)),
  );

/** The declared tables that are stored, with their pairs, and those that can begin with an archive. */
async function findTables(
  context: Context,
  declared: Table[],
): Promise<{ stored: [TablePair, Table][]; absent: Table[] }> {
  const { catalog, plan, warehouse, tables: named = [], warn } = context;
  const listing = await catalog.list();
  const present = declared.map(({ name }) => name).filter((name) => listing.includes(name));
  const pairs = present.length > 0 ? writablePairs(await storedPairs(catalog, present), named, warn) : [];
  const missing = declared.filter(({ name }) => !present.includes(name));
  const empty = missing.filter((table) => !hasArchive(plan, table, listing)).map(({ name }) => name);
  if (empty.length > 0) {
    const text = `${warehouseText(warehouse)} has no table ${listed(empty)}, and no archive to begin with`;
    if (named.length > 0 || empty.length === declared.length)
      throw new UserError(text, 'check --warehouse, or load it with run or ingest');
    warn?.(text);
  }
  return {
    stored: pairs.map((pair) => [pair, declared.find(({ name }) => name === pair.name)!]),
    absent: missing.filter((table) => hasArchive(plan, table, listing)),
  };
}

async function rebuildAll(
  context: Context,
  jobs: ReturnType<typeof rebuildOf>[],
  absent: Table[],
  filter: RebuildFilter,
): Promise<TableReport[]> {
  const { plan, dry, dryRun, yes, onReport } = context;
  const reports: TableReport[] = [];
  const add = (report: TableReport): void => {
    reports.push(report);
    onReport?.(report);
  };
  const addOf = ({ table, newSchema = [] }: RebuildTarget, findings: Findings): void =>
    add(
      reportOf(table.name, findings, {
        newSchema: newSchema.map(({ text }) => text),
        ...dry?.changesOf(table, plan.sources, findings),
      }),
    );

  // Whatever could be refused is mapped first, so that a refusal leaves every table as it was.
  for (const { job, target } of jobs) {
    if (yes && !dryRun && (!target.newSchema || context.acceptGaps)) continue;
    const findings = await job.preview();
    const refusal = refusalOf(target, findings, context);
    if (dryRun) addOf(target, findings);
    else if (refusal) throw new UserError(refusal.message, `nothing was changed; ${refusal.help}`);
  }
  for (const { job, target } of dryRun ? [] : jobs) {
    await job.apply();
    // The table may have been left out of the mappings for a while, or its beginning may have been interrupted.
    if (!isFiltered(filter) && hasArchive(plan, target.table, await context.catalog.list()))
      await catchUp(context, target.table, context.notify);
    addOf(target, job.committed);
  }
  for (const table of absent) {
    const messages = dryRun ? 0 : await catchUp(context, table);
    add(reportOf(table.name, noFindings(), { isNew: true, messages }));
  }
  return reports;
}

/** Throws the signal's reason if it is stopped. */
export async function rebuild(options: RebuildOptions): Promise<TableReport[]> {
  const { plan, warehouse, tables = [], warn = () => {} } = options;
  const declared = chooseDeclared(plan, tables);
  const filter = filterOf(options, declared);
  const catalog = openCatalog(warehouse);
  const schemas = writerSchemasOf({ ...options, warn }, namedTopics(options.plan.sources));
  const origins = new StoredOrigins();
  const dry = options.dryRun ? new DryRun(origins.data) : undefined;
  const context: Context = { ...options, catalog, schemas, origins, shelf: new Shelf(), dry };
  const { stored, absent } = await findTables(context, declared);
  const jobs = stored.map(([pair, table]) => rebuildOf(context, pair, table, filter));

  // A sweep leaves alone every file that no commit names yet, for as long as a table is held.
  const release = holdFiles(() => catalog);
  try {
    return await rebuildAll(context, jobs, absent, filter);
  } finally {
    for (const { job } of jobs) await job.close();
    await context.origins.close();
    await context.shelf.close();
    release();
  }
}
