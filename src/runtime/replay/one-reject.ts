// What a replay would make of one reject, with its rows. It is compared with the stored table, and with no other reject.
import type { Catalog } from '../../iceberg/catalog/catalog.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import type { Outcome } from '../../model/library.ts';
import { cursorAt } from '../../model/message.ts';
import type { Table } from '../../model/plan.ts';
import { Rejection } from '../../model/rejects.ts';
import { structAt } from '../../parquet/buffers/column-values.ts';
import { erasuresFor } from '../../tables/erasure/state.ts';
import type { MissingRows } from '../../tables/marks.ts';
import { admissionOf, type Decoding } from '../history/decoding.ts';
import { OpenBatch } from '../pipeline/open-batch.ts';
import { messageOfReject, rejectMessageOf, type StoredReject } from '../pipeline/reject-row.ts';
import { loadingSchemas } from '../pipeline/step.ts';
import { ReplayPreview } from './preview.ts';

/** Beside what the mappings make of a message, the stored table may keep out all of its rows, or some. */
export type RejectOutcome =
  (Outcome & MissingRows) | (Pick<Outcome, 'table' | 'type'> & { kind: 'duplicate' | 'erased' | 'expired' });

interface PreviewOptions {
  catalog: Catalog;
  main: IcebergTable;
  table: Table;
  /** Whether the mappings are a client's edit of the saved ones. */
  isEdited: boolean;
}

export async function previewReject(
  reject: StoredReject,
  decoding: Decoding,
  { catalog, main, table, isEdited }: PreviewOptions,
): Promise<RejectOutcome> {
  const list = await erasuresFor(catalog, main);
  // An edit can give a row any key, so comparing that with the erased ones would confirm a guess at who was erased.
  const erasures = isEdited ? { ...list, keys: [] } : list;
  const preview = await ReplayPreview.open(catalog, main, table);
  try {
    return await outcomeOf(
      reject,
      decoding,
      new OpenBatch({ ...preview.target, erasures }, preview.writer),
      preview,
    );
  } finally {
    await preview.close();
  }
}

async function outcomeOf(
  reject: StoredReject,
  decoding: Decoding,
  batch: OpenBatch,
  preview: ReplayPreview,
): Promise<RejectOutcome> {
  const { admission, message } = admissionOf(decoding, batch);
  const stream = { id: reject._sourceId, name: reject._source, partition: reject._sourcePartition };
  message.moveTo(stream, cursorAt(messageOfReject(reject), decoding.json));
  const outcome = await loadingSchemas(decoding.schemas, () => admission.take(message));
  const head = { table: decoding.table.name, type: admission.step.type?.name };
  if (outcome instanceof Rejection)
    return { ...head, kind: 'rejected', reason: outcome.reason, message: rejectMessageOf(outcome) };
  if (outcome === 0 || outcome === 'tombstone') return { ...head, kind: 'ignored' };
  if (typeof outcome === 'string') return { ...head, kind: outcome };

  const columns = batch.rows.columns.slice(0, decoding.table.columns.length);
  const made = Array.from({ length: outcome }, (_, row) => ({
    index: batch.rows.column('_index').i32[row]!,
    values: structAt(columns, row),
  }));
  await batch.finish();
  const lost = new Set(await preview.lostIndexesOf(batch.files));
  const rows = made.filter(({ index }) => !lost.has(index)).map(({ values }) => values);
  const missing: MissingRows = typeof admission.mark === 'object' ? admission.mark : {};
  // As in a commit, a message that has no row left counts as expired if any of its rows is.
  if (rows.length === 0) return { ...head, kind: missing.expiredRows ? 'expired' : 'duplicate' };
  return { ...head, kind: 'rows', rows, ...missing, ...(lost.size > 0 && { duplicateRows: lost.size }) };
}
