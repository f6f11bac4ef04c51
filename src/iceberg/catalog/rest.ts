// One namespace of an Iceberg REST catalog, whose tables are on S3.
import { UserError } from '../../model/errors.ts';
import type { CatalogAddress } from '../../model/warehouse.ts';
import { asMetadata, type NewTable } from '../spec/metadata.ts';
import type { Requirement } from '../spec/requirements.ts';
import type { Update } from '../spec/updates.ts';
import type { S3Properties } from '../storage/s3-settings.ts';
import { S3Storage } from '../storage/s3.ts';
import { type IcebergTable, unreadable, withoutScheme } from '../table.ts';
import type { Catalog, CatalogOutcome } from './catalog.ts';
import { type Reply, RestClient } from './rest-client.ts';

interface LoadTableResult {
  metadata: unknown;
  'metadata-location'?: string | null;
  config?: S3Properties | null;
  'storage-credentials'?: { prefix: string; config: S3Properties }[] | null;
}

interface ListTablesResponse {
  identifiers?: { name: string }[] | null;
  'next-page-token'?: string | null;
}

/** The newest version of a table that the catalog has sent, with what shows whether it is still the newest. */
interface KnownTable {
  table: IcebergTable;
  text: string;
  location: string | undefined;
  etag: string | undefined;
  token: string | undefined;
  /** This process's own commit made the version. */
  isOurs: boolean;
  /** At the last load, nobody else had committed after this process. Among several writers, a guess would often fail. */
  isAlone: boolean;
}

/** The properties that only tune other engines. A catalog that maintains its tables itself may refuse them. */
const TUNING = /^(?:write\.metadata|history\.expire|commit\.manifest)\./;
const DEFAULT_NAMESPACE = 'eventfold';

/** The vended credentials whose prefix fits the table's location most closely. They replace all parts of any others. */
function vendedFor({ metadata }: IcebergTable, loaded: LoadTableResult): S3Properties {
  const location = `${withoutScheme(metadata.location)}/`;
  const [closest] = (loaded['storage-credentials'] ?? [])
    .filter(({ prefix }) => location.startsWith(withoutScheme(prefix)))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return closest ? { 's3.session-token': undefined, ...closest.config } : {};
}

function knownFrom(
  { text, etag }: Reply,
  loaded: LoadTableResult,
  table: IcebergTable,
): Pick<KnownTable, 'table' | 'text' | 'location' | 'etag'> {
  return { table, text, etag, location: loaded['metadata-location'] ?? undefined };
}

/** A catalog may ignore `snapshots=refs`, which shows when it lists a snapshot that no ref names. */
function mayLackHistory({ metadata }: IcebergTable): boolean {
  const named = new Set(Object.values(metadata.refs).map((ref) => ref['snapshot-id']));
  return metadata.snapshots.every(
    ({ 'snapshot-id': id }) => named.has(id) || id === metadata['current-snapshot-id'],
  );
}

/** The short form may be built anew, with a later `last-updated-ms`, so the two versions cannot be compared. */
function isShortFormOf(known: KnownTable, loaded: LoadTableResult, { metadata }: IcebergTable): boolean {
  const keys = ['table-uuid', 'last-sequence-number', 'current-snapshot-id'] as const;
  return (
    loaded['metadata-location'] === known.location &&
    keys.every((key) => metadata[key] === known.table.metadata[key])
  );
}

/** Catalogs on older releases of Iceberg's library refuse an update that removes more than one snapshot. */
function splitRemovals(update: Update): Update[] {
  if (update.action !== 'remove-snapshots') return [update];
  return update['snapshot-ids'].map((id) => ({ ...update, 'snapshot-ids': [id] }));
}

export class RestCatalog implements Catalog {
  readonly storage = new S3Storage();
  readonly localRoot = this.storage.localRoot;
  readonly renumbers = true;
  readonly #client: RestClient;
  readonly #namespace: string[];
  /** S3 Tables takes those properties, and then stops expiring the table's snapshots. */
  readonly #keepsOwnHistory: boolean;
  readonly #known = new Map<string, KnownTable>();

  constructor(address: CatalogAddress) {
    this.#client = new RestClient(address);
    this.#keepsOwnHistory = address.sigv4 === 's3tables';
    this.#namespace = (address.namespace || DEFAULT_NAMESPACE).split('.');
    if (this.#namespace.includes(''))
      throw new UserError('--namespace has an empty level', 'write it as in analytics or analytics.rides');
  }

  async list(isWanted: (name: string) => boolean = () => true): Promise<string[]> {
    const names = [];
    for (let query = ''; ;) {
      const reply = await this.#client.get(`${await this.#pathOf()}/tables${query}`);
      if (reply.status === 404) return [];
      const page = this.#client.json<ListTablesResponse>(reply, 'the list of tables');
      for (const { name } of page.identifiers ?? []) names.push(name);
      if (!page['next-page-token']) return names.filter(isWanted).sort();
      query = `?pageToken=${encodeURIComponent(page['next-page-token'])}`;
    }
  }

  async load(name: string): Promise<IcebergTable | undefined> {
    // In a URL, an empty name, `.` and `..` would lead somewhere else.
    if (/^\.{0,2}$/.test(name)) return undefined;
    const path = await this.#tablePath(name);
    const known = this.#known.get(name);
    // Most loads find no change, which an ETag or the short form of the metadata shows without the whole history.
    const isShort = known?.location !== undefined;
    let reply = await this.#client.get(isShort ? `${path}?snapshots=refs` : path, known?.etag);
    if (reply.status === 404) return void this.#known.delete(name);
    if (known && (reply.status === 304 || (reply.status === 200 && reply.text === known.text)))
      return Object.assign(known, { isAlone: known.isOurs }).table;

    let loaded = this.#client.json<LoadTableResult>(reply, `table ${name}`);
    let table = this.#tableOf(name, loaded);
    const isPartial = isShort && mayLackHistory(table);
    const isSame = isPartial ? isShortFormOf(known, loaded, table) : table.version === known?.table.version;
    if (isSame) table = known!.table;
    else if (isPartial) {
      reply = await this.#client.get(path);
      if (reply.status === 404) return void this.#known.delete(name);
      loaded = this.#client.json<LoadTableResult>(reply, `table ${name}`);
      table = this.#tableOf(name, loaded);
    }
    const properties = { ...(await this.#client.config()), ...loaded.config, ...vendedFor(table, loaded) };
    this.storage.grant(table.root, properties, {
      renew: () => this.#renewCredentials(name),
      sign: (request, own) => this.#client.sign(request, own),
    });
    const isOurs = isSame && known!.isOurs;
    this.#known.set(name, {
      ...knownFrom(reply, loaded, table),
      token: loaded.config?.token,
      isOurs,
      isAlone: isOurs,
    });
    return table;
  }

  lastCommitted(name: string): IcebergTable | undefined {
    const known = this.#known.get(name);
    return known?.isOurs && known.isAlone ? known.table : undefined;
  }

  async create(name: string, { schema, spec, properties }: NewTable): Promise<void> {
    await this.#createNamespace(this.#namespace);
    const post = async (kept: [string, string][]): Promise<Reply> => {
      const body = {
        name,
        schema,
        'partition-spec': spec,
        properties: { ...Object.fromEntries(kept), 'format-version': '2' },
      };
      return this.#client.post(`${await this.#pathOf()}/tables`, body);
    };
    const all = Object.entries(properties);
    const essential = all.filter(([key]) => !TUNING.test(key));
    let reply = await post(this.#keepsOwnHistory ? essential : all);
    if ([400, 403, 422].includes(reply.status) && !this.#keepsOwnHistory) reply = await post(essential);
    if (reply.status >= 300 && reply.status !== 409)
      throw this.#client.failure(reply, `making table ${name}`);
  }

  async commit(name: string, requirements: Requirement[], updates: Update[]): Promise<CatalogOutcome> {
    const identifier = { namespace: this.#namespace, name };
    const body = { identifier, requirements, updates: updates.flatMap(splitRemovals) };
    const known = this.#known.get(name);
    if (known) known.isOurs = false;
    const reply = await this.#client.post(await this.#tablePath(name), body, known?.token);
    if (reply.status < 300) {
      if (known) this.#noteCommitted(known, reply);
      return 'committed';
    }
    if (reply.status === 404 || reply.status === 409) return this.#outcomeOfRefusal(name, updates);
    throw this.#client.failure(reply, `a commit to table ${name}`);
  }

  /** The answer to a commit holds the new metadata, which saves loading it. */
  #noteCommitted(known: KnownTable, reply: Reply): void {
    const { name } = known.table;
    try {
      const result = this.#client.json<LoadTableResult>(reply, `a commit to table ${name}`);
      this.#known.set(name, {
        ...known,
        ...knownFrom(reply, result, this.#tableOf(name, result)),
        isOurs: true,
      });
    } catch {
      // The commit stands whatever its answer holds, and the next load asks for the metadata.
    }
  }

  /** Status 304 would bring no credentials, so nothing that is known of the table is used. */
  #renewCredentials(name: string): Promise<unknown> {
    const known = this.#known.get(name);
    if (known) Object.assign(known, { etag: undefined, location: undefined });
    return this.load(name);
  }

  /**
   * Finds out whether a refused commit has really failed: a proxy that repeats a request gets a refusal for a commit
   * that its first try applied. A snapshot that is not listed proves nothing, since it may have expired, and Nessie
   * lists only the current one. Another snapshot with the same sequence number does, since a table gives out each
   * number once.
   */
  async #outcomeOfRefusal(name: string, updates: Update[]): Promise<CatalogOutcome> {
    const ours = updates.flatMap((update) => (update.action === 'add-snapshot' ? update.snapshot : []));
    const listed = (await this.load(name))?.metadata.snapshots ?? [];
    const shares = (key: 'snapshot-id' | 'sequence-number'): boolean =>
      listed.some((each) => ours.some((snapshot) => snapshot[key] === each[key]));
    if (shares('snapshot-id')) return 'committed';
    return shares('sequence-number') ? 'conflict' : 'unknown';
  }

  /** Looks for the namespace first, since a user may have the right to create tables and not namespaces. */
  async #createNamespace(namespace: string[]): Promise<void> {
    if ((await this.#client.get(await this.#pathOf(namespace))).status !== 404) return;
    // Some catalogs make a level's parent with it, and others need it first.
    if (namespace.length > 1) await this.#createNamespace(namespace.slice(0, -1));
    const reply = await this.#client.post('namespaces', { namespace, properties: {} });
    if (reply.status >= 300 && reply.status !== 409)
      throw this.#client.failure(reply, `making namespace ${namespace.join('.')}`);
  }

  async #pathOf(namespace = this.#namespace): Promise<string> {
    // The catalog gives the separator already URL-encoded.
    const separator = (await this.#client.config())['namespace-separator'] || '%1F';
    return `namespaces/${namespace.map(encodeURIComponent).join(separator)}`;
  }

  async #tablePath(name: string): Promise<string> {
    return `${await this.#pathOf()}/tables/${encodeURIComponent(name)}`;
  }

  #tableOf(name: string, loaded: LoadTableResult): IcebergTable {
    let metadata;
    try {
      metadata = asMetadata(loaded.metadata);
    } catch (error) {
      throw unreadable(name, "the catalog's answer", error);
    }
    const root = this.storage.pathOf(metadata.location);
    if (root === undefined) {
      throw new UserError(
        `the catalog keeps table ${name} at ${metadata.location}, which is not on S3`,
        'choose a warehouse of the catalog that is on S3, with --warehouse',
      );
    }
    const version = ['table-uuid', 'last-sequence-number', 'last-updated-ms'] as const;
    return {
      name,
      root,
      storage: this.storage,
      version: version.map((key) => metadata[key]).join('-'),
      metadata,
      allowsOtherWriters: true,
    };
  }
}
