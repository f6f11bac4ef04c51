// Deletes and updates rows in Iceberg's two modes, as another engine would. The tests with Spark show that it is alike.
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Catalog } from '../../../src/iceberg/catalog/catalog.ts';
import { LiveFiles, liveManifests } from '../../../src/iceberg/scan.ts';
import { encodeManifest, STATUS } from '../../../src/iceberg/spec/manifest.ts';
import { currentSchema, specOf } from '../../../src/iceberg/spec/metadata.ts';
import { requirementsOf } from '../../../src/iceberg/spec/requirements.ts';
import { dataFolder, metadataPath, recordedPath } from '../../../src/iceberg/table.ts';
import { describeManifest, stageFiles } from '../../../src/iceberg/transaction/manifests.ts';
import {
  beginSnapshot,
  stageManifestList,
  stageSnapshot,
} from '../../../src/iceberg/transaction/snapshot.ts';
import { describeFiles } from '../../../src/tables/actions/action.ts';
import { mergeOf } from '../../../src/tables/maintenance/plan-merges.ts';
import { StoredData, tableScanSql } from '../../../src/tables/stored-data.ts';

export const MODES = ['merge-on-read', 'copy-on-write'] as const;

async function commit(catalog: Catalog, { table, snapshot, files }) {
  for (const [path, bytes] of files) if (!path.includes('_retired-')) await table.storage.write(path, bytes);
  const ref = { 'ref-name': 'main', type: 'branch', 'snapshot-id': snapshot['snapshot-id'] };
  const updates = [
    { action: 'add-snapshot', snapshot },
    { action: 'set-snapshot-ref', ...ref },
  ];
  await catalog.commit(table.name, requirementsOf(table.metadata, updates), updates);
}

/** Deletes the rows that match or, with `set`, updates them. `set` is as in `n + 1 AS n`. */
export async function change(catalog: Catalog, name: string, mode: string, where: string, set?: string) {
  const table = await catalog.load(name);
  const data = new StoredData();
  const connection = await data.connection();
  const all = await new LiveFiles().of(table);
  await table.storage.fetch(all.map(({ path }) => path));
  const added = [];
  const matched = [];
  for (const live of all) {
    const sql = `SELECT file_row_number FROM ${tableScanSql(table, [live.path])} WHERE ${where}`;
    const positions = (await connection.runAndReadAll(sql)).getRows().flat();
    if (positions.length === 0) continue;
    matched.push({ live, positions });
    const queryOf = (scan: string) =>
      [
        `FROM ${scan} WHERE ${mode === 'copy-on-write' ? `(${where}) IS NOT TRUE` : 'false'}`,
        ...(set ? [`SELECT * REPLACE (${set}) FROM ${scan} WHERE ${where}`] : []),
      ].join(' UNION ALL ');
    const file = await data.copy(table, [live.path], queryOf);
    if (file.rowCount > 0) added.push({ ...file, partition: mergeOf(table, [live]).partition });
  }
  await table.storage.publish(added.map(({ path }) => path));
  const files = describeFiles(table, added);
  const specId = table.metadata['default-spec-id'];
  if (mode === 'copy-on-write') {
    await data.close();
    const remove = matched.map(({ live }) => live);
    return commit(catalog, await stageSnapshot(table, { files, specId, summary: {}, remove }));
  }

  const staging = beginSnapshot(table, { operation: set ? 'overwrite' : 'delete' });
  const manifests = await liveManifests(table);
  if (files.length > 0) manifests.push(stageFiles(staging, specId, files, STATUS.added));
  for (const { live, positions } of matched) {
    const path = join(dataFolder(table), `${randomUUID()}-deletes.parquet`);
    await connection.run(
      `COPY (SELECT '${live.file.file_path}' AS file_path, unnest([${positions}])::BIGINT AS pos) TO '${path}'`,
    );
    // With no referenced file and no bounds, it may apply to any file of the partition.
    const data_file = {
      content: 1,
      file_path: recordedPath(table, path),
      file_format: 'PARQUET',
      partition: live.file.partition,
      record_count: positions.length,
      file_size_in_bytes: statSync(path).size,
    };
    await table.storage.publish([path]);
    const entries = [{ status: STATUS.added, data_file }];
    const spec = specOf(table.metadata, live.manifest.partition_spec_id);
    const bytes = encodeManifest(currentSchema(table.metadata), spec, entries);
    const manifest = { path: metadataPath(table, `${randomUUID()}-m0.avro`), sizeBytes: bytes.length };
    staging.files.set(manifest.path, bytes);
    manifests.push(describeManifest(staging, spec['spec-id'], manifest, entries));
  }
  await data.close();
  stageManifestList(staging, manifests);
  return commit(catalog, staging);
}
