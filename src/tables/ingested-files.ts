// The files that a table has ingested. The list has no bound, so a commit adds a segment that holds only
// what changed, and segments are merged as they pile up. A later segment overrides an earlier one.
import { type IcebergTable, metadataPath, readFileOf } from '../iceberg/table.ts';
import type { Pins } from '../iceberg/transaction/pins.ts';
import type { Change } from '../iceberg/transaction/transaction.ts';
import { jsonProperty, PROPERTY, setJsonProperties } from './format.ts';
import { decodeSegment, encodeSegment } from './segments.ts';
import type { FileProgress } from './store.ts';

export const INGESTED_TAG = 'eventfold-ingested';

export interface Segment {
  name: string;
  sizeBytes: number;
  files: Map<string, FileProgress>;
}

export function segmentNames(table: IcebergTable): string[] {
  return jsonProperty(table, PROPERTY.ingested, []);
}

/** Reads the segments, oldest first. Those among `known` are not read again. */
export function readSegments(table: IcebergTable, known: Segment[] = []): Promise<Segment[]> {
  const read = (name: string): Promise<Segment> =>
    readFileOf(table, metadataPath(table, name), (bytes) => {
      // In format 1 the JSON is the whole file.
      const files = name.endsWith('.avro')
        ? decodeSegment<FileProgress[]>(bytes, PROPERTY.ingested)
        : (JSON.parse(bytes.toString()) as FileProgress[]);
      return { name, sizeBytes: bytes.length, files: new Map(files.map((file) => [file.id, file])) };
    });
  return Promise.all(
    segmentNames(table).map(async (name) => known.find((segment) => segment.name === name) ?? read(name)),
  );
}

export function findFile(segments: Segment[], id: string): FileProgress | undefined {
  return segments.findLast((segment) => segment.files.has(id))?.files.get(id);
}

export function allFiles(segments: Segment[]): FileProgress[] {
  const files = [...new Map(segments.flatMap((segment) => [...segment.files])).values()];
  // A rewind may have taken a file back to its start.
  return files.filter(({ checkpoints }) => checkpoints.length > 0);
}

/** The part of a commit that changes the list. */
type SegmentChange = Required<Pick<Change, 'updates' | 'writes' | 'obsolete' | 'pins'>>;

/** The pin that keeps these segments from other tools' clean-ups. */
export function pinSegments(table: IcebergTable, segments: Omit<Segment, 'files'>[]): Pins {
  const manifests = segments.map(({ name, sizeBytes }) => ({ path: metadataPath(table, name), sizeBytes }));
  return { [INGESTED_TAG]: { specId: table.metadata['default-spec-id'], manifests } };
}

/** Replaces all but the first `kept` segments with one segment of these files. */
export function replaceSegments(
  table: IcebergTable,
  segments: Segment[],
  kept: number,
  files: FileProgress[],
): SegmentChange {
  const { name, bytes } = encodeSegment(table, PROPERTY.ingested, files);
  const after = [...segments.slice(0, kept), { name, sizeBytes: bytes.length }];
  return {
    updates: [setJsonProperties({ [PROPERTY.ingested]: after.map((segment) => segment.name) })],
    writes: new Map([[metadataPath(table, name), bytes]]),
    obsolete: segments.slice(kept).map((segment) => metadataPath(table, segment.name)),
    pins: pinSegments(table, after),
  };
}

/** Adds a segment of these files, merged with the last segments while those are not much larger. */
export function addSegment(table: IcebergTable, segments: Segment[], changed: FileProgress[]): SegmentChange {
  let files = new Map(changed.map((file) => [file.id, file]));
  let kept = segments.length;
  while (kept > 0 && segments[kept - 1]!.files.size <= 2 * files.size) {
    files = new Map([...segments[--kept]!.files, ...files]);
  }
  return replaceSegments(table, segments, kept, [...files.values()]);
}
