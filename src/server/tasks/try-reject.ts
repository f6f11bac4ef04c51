// The playground's trial of a stored reject, which is read from its own bytes as `replay` reads it.
import { readingOf } from '../../decode/files/reading.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { decodingOf } from '../../runtime/history/decoding.ts';
import { inspectTables } from '../../runtime/pipeline/open-tables.ts';
import { writerSchemasOf, type RegistrySettings } from '../../runtime/pipeline/registry.ts';
import { findReject, kindOf, type RejectAddress } from '../../runtime/rejects/stored-rejects.ts';
import { previewReject, type RejectOutcome } from '../../runtime/replay/one-reject.ts';
import { partitionsOf } from '../../tables/progress.ts';

export type RejectPlace = { warehouse: Warehouse } & Pick<RegistrySettings, 'registry' | 'registryAccess'>;

/** Throws what `replay` would, if the stored table cannot follow the mappings. */
export async function outcomeOfReject(
  plan: Plan,
  address: RejectAddress,
  place: RejectPlace,
  isEdited: boolean,
): Promise<RejectOutcome> {
  const declared = plan.tables.find(({ name }) => name === address.table);
  if (!declared)
    throw new UserError(`the mappings declare no table ${address.table}, so its rejects are not replayed`);
  const { catalog, tables } = await inspectTables(place.warehouse, [declared], plan.sources);
  const { main } = tables[0]!.found;
  const reject = main && (await findReject(catalog, address));
  if (!reject)
    throw new UserError(
      'this reject is no longer open',
      'it may have been replayed; edit the event to try its text',
    );

  const isFile = kindOf(reject, new Set(partitionsOf(main).map(({ topicId }) => topicId))) === 'file';
  const registry = writerSchemasOf({ ...place, warn() {}, maxAttempts: 2 }, [reject._source]);
  const origin = isFile
    ? { reading: readingOf(reject.headers) }
    : { topic: reject._source, schemas: registry };
  return previewReject(reject, decodingOf(origin, declared, plan.sources), {
    catalog,
    main,
    table: declared,
    isEdited,
  });
}
