// The warehouse's list of what was erased. It is an Iceberg table of its own, so that it outlives any other. It has no
// rows: the list is JSON in the headers of empty manifests, which a property names, so a rollback takes nothing from it.
import { randomBytes } from 'node:crypto';
import { getOrCompute, groupBy, sum } from '../../base/collections.ts';
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import { currentSnapshot } from '../../iceberg/spec/metadata.ts';
import type { Update } from '../../iceberg/spec/updates.ts';
import {
  type IcebergTable,
  metadataPath,
  physicalPath,
  readFileOf,
  readNewest,
} from '../../iceberg/table.ts';
import { type Change, transact } from '../../iceberg/transaction/transaction.ts';
import { UserError } from '../../model/errors.ts';
import { type StreamOffsets, subtract, unite } from '../../model/offsets.ts';
import { ERASURES_TABLE } from '../../model/stored-columns.ts';
import { jsonProperty, setJsonProperties } from '../format.ts';
import { decodeSegment, encodeSegment } from '../segments.ts';
import type { Digest, MessageDigest, MessageDigests } from './digests.ts';

const LIST = 'eventfold.erasure-list';
const TAG = 'eventfold-erasures';

/** The erased values of one table's UNIQUE key. */
export interface KeyDigests {
  table: string;
  columns: string[];
  digests: Digest[];
}

export interface Erasures {
  origins: StreamOffsets[];
  /** Those of the origins that are tombstones, which a table has counted apart from ignored messages. */
  tombstones: StreamOffsets[];
  messages: MessageDigests[];
  keys: KeyDigests[];
}

/** It is plain data, so it can cross to workers. */
export interface ErasureList extends Erasures {
  /** How many commits have added to the list. */
  version: number;
  /** In hex. */
  salt: string;
}

interface Segment {
  name: string;
  sizeBytes: number;
  entries: number;
}

interface Head extends Pick<ErasureList, 'version' | 'salt'> {
  segments: Segment[];
}

export const NO_ERASURES: ErasureList = {
  version: 0,
  salt: '',
  origins: [],
  tombstones: [],
  messages: [],
  keys: [],
};

export const newSalt = (): string => randomBytes(16).toString('hex');

export function entryCount({ origins, messages, keys }: Erasures): number {
  return (
    sum(origins, ({ offsets }) => offsets.length) +
    sum([...messages, ...keys], ({ digests }) => digests.length)
  );
}

type Group = { digests: (Digest | MessageDigest)[] };

const groupKey = (group: Group): string => JSON.stringify({ ...group, digests: undefined });
const shaOf = (digest: Digest | MessageDigest): string => digest.at(-1) as string;

function mergeGroups<G extends Group>(groups: G[]): G[] {
  return [...groupBy(groups, groupKey).values()].map((alike) => {
    const digests = new Map(alike.flatMap((group) => group.digests).map((each) => [shaOf(each), each]));
    return { ...alike[0]!, digests: [...digests.values()] };
  });
}

function newGroups<G extends Group>(groups: G[], known: G[]): G[] {
  return groups.flatMap((group) => {
    const shas = new Set(known.find((each) => groupKey(each) === groupKey(group))?.digests.map(shaOf));
    const digests = group.digests.filter((digest) => !shas.has(shaOf(digest)));
    return digests.length > 0 ? { ...group, digests } : [];
  });
}

export function mergeErasures(all: Partial<Erasures>[]): Erasures {
  return {
    origins: unite(all.flatMap(({ origins = [] }) => origins)),
    tombstones: unite(all.flatMap(({ tombstones = [] }) => tombstones)),
    messages: mergeGroups(all.flatMap(({ messages = [] }) => messages)),
    keys: mergeGroups(all.flatMap(({ keys = [] }) => keys)),
  };
}

/** The entries that `known` lacks. */
export function newErasures(found: Erasures, known: Erasures): Erasures {
  return {
    origins: subtract(found.origins, known.origins),
    tombstones: subtract(found.tombstones, known.tombstones),
    messages: newGroups(found.messages, known.messages),
    keys: newGroups(found.keys, known.keys),
  };
}

function headOf(table: IcebergTable | undefined): Head | undefined {
  return table && jsonProperty<Head | undefined>(table, LIST, undefined);
}

function readSegment(table: IcebergTable, { name }: Segment): Promise<Erasures> {
  return readFileOf(table, metadataPath(table, name), (bytes) => decodeSegment<Erasures>(bytes, LIST));
}

const listsRead = new WeakMap<Catalog, { list: ErasureList }>();

/** Gives the same object for as long as the list is unchanged. */
export function readErasures(catalog: Catalog): Promise<ErasureList> {
  const last = getOrCompute(listsRead, catalog, () => ({ list: NO_ERASURES }));
  return readNewest(
    () => catalog.load(ERASURES_TABLE),
    async (table) => {
      const head = headOf(table);
      if (!head) return NO_ERASURES;
      const { version, salt, segments } = head;
      if (last.list.version === version && last.list.salt === salt) return last.list;
      const read = await Promise.all(segments.map((segment) => readSegment(table!, segment)));
      return (last.list = { ...mergeErasures(read), version, salt });
    },
  );
}

/** Fails if the list's name belongs to some other table. */
export async function requireListName(catalog: Catalog): Promise<void> {
  const table = await catalog.load(ERASURES_TABLE);
  if (!table || headOf(table)) return;
  throw new UserError(
    `the warehouse has a table ${ERASURES_TABLE}, and the list of erased messages needs that name`,
    'nothing was erased; give that table another name, or drop it',
  );
}

/** The change that adds a segment, merged with the last ones while those are not much larger. */
async function changeOf(table: IcebergTable, head: Head, added: Erasures): Promise<Change> {
  const { metadata } = table;
  let erasures = added;
  let kept = head.segments.length;
  while (kept > 0 && head.segments[kept - 1]!.entries <= 2 * entryCount(erasures))
    erasures = mergeErasures([await readSegment(table, head.segments[--kept]!), erasures]);
  const { name, bytes } = encodeSegment(table, LIST, mergeErasures([erasures]));
  const segments = [
    ...head.segments.slice(0, kept),
    { name, sizeBytes: bytes.length, entries: entryCount(erasures) },
  ];
  const manifests = segments.map((each) => ({
    path: metadataPath(table, each.name),
    sizeBytes: each.sizeBytes,
  }));
  const replaced = currentSnapshot(metadata);
  const specId = metadata['default-spec-id'];
  return {
    files: [],
    specId,
    summary: {},
    updates: [setJsonProperties({ [LIST]: { ...head, version: head.version + 1, segments } })],
    writes: new Map([[metadataPath(table, name), bytes]]),
    obsolete: [
      ...head.segments.slice(kept).map((segment) => metadataPath(table, segment.name)),
      ...(replaced ? [physicalPath(table, replaced['manifest-list'])] : []),
    ],
    pins: { [TAG]: { specId, manifests } },
  };
}

/** No maintenance runs on the list, so each commit expires the snapshot that it replaces. */
function expireCurrent({ metadata }: IcebergTable): Update[] {
  const replaced = currentSnapshot(metadata);
  return replaced ? [{ action: 'remove-snapshots', 'snapshot-ids': [replaced['snapshot-id']] }] : [];
}

/**
 * Adds to the list, and makes it if there is none. Gives false, and adds nothing, if the list has another salt, as when
 * another process has made it first. After a lost reply the entries may be added twice, which does no harm.
 */
export async function addErasures(catalog: Catalog, salt: string, erasures: Erasures): Promise<boolean> {
  if (!(await catalog.load(ERASURES_TABLE))) {
    await catalog.create(ERASURES_TABLE, {
      schema: {
        type: 'struct',
        'schema-id': 0,
        fields: [{ id: 1, name: 'unused', required: false, type: 'int' }],
      },
      spec: { 'spec-id': 0, fields: [] },
      properties: {
        [LIST]: JSON.stringify({ version: 0, salt, segments: [] } satisfies Head),
        comment: "eventfold's list of erased messages. Without it they could come back, so do not drop it.",
        'write.metadata.delete-after-commit.enabled': 'true',
        'write.metadata.previous-versions-max': '10',
      },
    });
  }
  const { committed } = await transact(catalog, {
    async load() {
      const table = await catalog.load(ERASURES_TABLE);
      if (headOf(table)) return table!;
      throw new UserError(`table ${ERASURES_TABLE} was deleted or replaced meanwhile`, 'erase again');
    },
    async plan(table) {
      const head = headOf(table)!;
      return head.salt === salt ? changeOf(table, head, erasures) : undefined;
    },
    stageMore: (table) => Promise.resolve({ updates: expireCurrent(table), files: new Map() }),
  });
  return committed !== undefined;
}
