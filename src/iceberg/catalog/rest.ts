// One namespace of an Iceberg REST catalog, whose tables are on S3.
import { UserError } from '../../model/errors.ts';
import type { CatalogAddress } from '../../model/warehouse.ts';
import { asMetadata, type NewTable } from '../spec/metadata.ts';
import type { Requirement, Update } from '../spec/updates.ts';
import type { S3Properties } from '../storage/s3-client.ts';
import { S3Storage } from '../storage/s3.ts';
import { type IcebergTable, unreadable } from '../table.ts';
import type { Catalog, CatalogOutcome } from './catalog.ts';
import { RestClient } from './rest-client.ts';

interface Loaded {
  metadata: unknown;
  config?: S3Properties | null;
  'storage-credentials'?: { prefix: string; config: S3Properties }[] | null;
}

interface Page {
  identifiers?: { name: string }[] | null;
  'next-page-token'?: string | null;
}

const DEFAULT_NAMESPACE = 'eventfold';

export class RestCatalog implements Catalog {
  readonly storage = new S3Storage();
  readonly localRoot = this.storage.localRoot;
  readonly renumbers = true;
  readonly #client: RestClient;
  readonly #namespace: string[];
  readonly #tablesPath: string;
  readonly #known = new Map<string, { text: string; table: IcebergTable }>();

  constructor(address: CatalogAddress) {
    this.#client = new RestClient(address);
    this.#namespace = (address.namespace || DEFAULT_NAMESPACE).split('.');
    if (this.#namespace.includes(''))
      throw new UserError('--namespace has an empty level', 'Write it as in analytics or analytics.rides.');
    this.#tablesPath = `namespaces/${encodeURIComponent(this.#namespace.join('\x1f'))}/tables`;
  }

  async list(): Promise<string[]> {
    const names = [];
    for (let query = ''; ;) {
      const reply = await this.#client.get(this.#tablesPath + query);
      if (reply.status === 404) return [];
      const page = this.#client.json<Page>(reply, 'the list of tables');
      for (const { name } of page.identifiers ?? []) names.push(name);
      if (!page['next-page-token']) return names.sort();
      query = `?pageToken=${encodeURIComponent(page['next-page-token'])}`;
    }
  }

  async load(name: string): Promise<IcebergTable | undefined> {
    // A URL would take these for a step up or none.
    if (/^\.{0,2}$/.test(name)) return undefined;
    const reply = await this.#client.get(this.#pathOf(name));
    if (reply.status === 404) return void this.#known.delete(name);
    const known = this.#known.get(name);
    if (reply.status === 200 && known?.text === reply.text) return known.table;

    const loaded = this.#client.json<Loaded>(reply, `table ${name}`);
    const fresh = this.#tableOf(name, loaded);
    const table = known?.table.version === fresh.version ? known.table : fresh;
    const vended = (loaded['storage-credentials'] ?? [])
      .filter(({ prefix }) => `${table.metadata.location}/`.startsWith(prefix))
      .sort((a, b) => b.prefix.length - a.prefix.length)[0];
    this.storage.grant(table.root, { ...(await this.#client.config()), ...loaded.config, ...vended?.config });
    this.#known.set(name, { text: reply.text, table });
    return table;
  }

  async create(name: string, { schema, spec, properties }: NewTable): Promise<void> {
    await this.#createNamespace();
    const body = {
      name,
      schema,
      'partition-spec': spec,
      properties: { ...properties, 'format-version': '2' },
    };
    const reply = await this.#client.post(this.#tablesPath, body);
    if (reply.status >= 300 && reply.status !== 409)
      throw this.#client.failure(reply, `making table ${name}`);
  }

  async commit(name: string, requirements: Requirement[], updates: Update[]): Promise<CatalogOutcome> {
    const identifier = { namespace: this.#namespace, name };
    const reply = await this.#client.post(this.#pathOf(name), { identifier, requirements, updates });
    if (reply.status < 300) return 'committed';
    if (reply.status === 404) return 'conflict';
    // A proxy that repeats a request gets 409 for a commit that its first try applied.
    if (reply.status === 409) return (await this.#hasSnapshotOf(name, updates)) ? 'committed' : 'conflict';
    throw this.#client.failure(reply, `a commit to table ${name}`);
  }

  async #hasSnapshotOf(name: string, updates: Update[]): Promise<boolean> {
    const id = updates.find((update) => update.action === 'add-snapshot')?.snapshot['snapshot-id'];
    return (await this.load(name))?.metadata.snapshots.some((each) => each['snapshot-id'] === id) ?? false;
  }

  /** It looks first, since a user may have the right to make tables and not namespaces. */
  async #createNamespace(): Promise<void> {
    if ((await this.#client.get(this.#tablesPath.replace(/\/tables$/, ''))).status !== 404) return;
    const reply = await this.#client.post('namespaces', { namespace: this.#namespace, properties: {} });
    if (reply.status >= 300 && reply.status !== 409)
      throw this.#client.failure(reply, `making namespace ${this.#namespace.join('.')}`);
  }

  #pathOf(name: string): string {
    return `${this.#tablesPath}/${encodeURIComponent(name)}`;
  }

  #tableOf(name: string, loaded: Loaded): IcebergTable {
    let metadata;
    try {
      metadata = asMetadata(loaded.metadata);
    } catch (error) {
      throw unreadable(name, "the catalog's answer", error);
    }
    const root = this.storage.pathOf(metadata.location);
    if (root === undefined) {
      throw new UserError(
        `The catalog keeps table ${name} at ${metadata.location}, which is not on S3`,
        'Choose a warehouse of the catalog that is on S3, with --warehouse.',
      );
    }
    const version = ['table-uuid', 'last-sequence-number', 'last-updated-ms'] as const;
    return {
      name,
      root,
      storage: this.storage,
      version: version.map((key) => metadata[key]).join('-'),
      metadata,
    };
  }
}
