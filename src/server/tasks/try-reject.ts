// The playground's trial of a stored reject, which is read from its own bytes as `replay` reads it.
import { CurrentMessage } from '../../decode/current-message.ts';
import { readingOf } from '../../decode/files/reading.ts';
import { UserError } from '../../model/errors.ts';
import type { Outcome } from '../../model/library.ts';
import { cursorAt } from '../../model/message.ts';
import type { Plan } from '../../model/plan.ts';
import type { Warehouse } from '../../model/warehouse.ts';
import { decodingOf } from '../../runtime/history/decoding.ts';
import { outcomeReader } from '../../runtime/pipeline/message-adapter.ts';
import { inspectTables } from '../../runtime/pipeline/open-tables.ts';
import { writerSchemasOf, type RegistrySettings } from '../../runtime/pipeline/registry.ts';
import { messageOfReject } from '../../runtime/pipeline/reject-row.ts';
import { loadingSchemas } from '../../runtime/pipeline/step.ts';
import { TooOldScreen } from '../../runtime/pipeline/too-old.ts';
import { findReject, kindOf, type RejectAddress } from '../../runtime/rejects/stored-rejects.ts';
import { partitionsOf } from '../../tables/progress.ts';

export type RejectPlace = { warehouse: Warehouse } & Pick<RegistrySettings, 'registry' | 'registryAccess'>;

/** Throws what `replay` would, if the stored table cannot follow the mappings. */
export async function outcomeOfReject(
  plan: Plan,
  address: RejectAddress,
  place: RejectPlace,
): Promise<Outcome> {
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
  const { source, table, givenType, schemas, json } = decodingOf(origin, declared, plan.sources);
  const message = new CurrentMessage(source, schemas);
  const stream = { id: reject._sourceId, name: reject._source, partition: reject._sourcePartition };
  message.moveTo(stream, cursorAt(messageOfReject(reject), json));
  const { retain } = table;
  const outcomeOf = outcomeReader(source, table, givenType, (rows) =>
    retain ? [new TooOldScreen(retain, rows)] : [],
  );
  return loadingSchemas(schemas, () => outcomeOf(message));
}
