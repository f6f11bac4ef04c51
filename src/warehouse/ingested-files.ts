// The files that a table has ingested. The list has no bound, so a commit adds a segment that holds only
// what changed, and segments are merged as they pile up. A later segment overrides an earlier one.
import { randomUUID } from 'node:crypto';
import { type IcebergTable, metadataPath, readFileOf } from '../iceberg/table.ts';
import { jsonProperty, PROPERTY } from './format.ts';
import type { FileProgress } from './store.ts';

export interface Segment {
  name: string;
  files: Map<string, FileProgress>;
}

/** Oldest first. Those among `known` are not read again. */
export function readSegments(table: IcebergTable, known: Segment[]): Promise<Segment[]> {
  const read = async (name: string): Promise<Segment> => {
    const parse = (bytes: Buffer): FileProgress[] => JSON.parse(bytes.toString()) as FileProgress[];
    const files = await readFileOf(table, metadataPath(table, name), parse);
    return { name, files: new Map(files.map((file) => [file.id, file])) };
  };
  const names = jsonProperty<string[]>(table, PROPERTY.ingested, []);
  return Promise.all(names.map(async (name) => known.find((segment) => segment.name === name) ?? read(name)));
}

export function findFile(segments: Segment[], id: string): FileProgress | undefined {
  return segments.findLast((segment) => segment.files.has(id))?.files.get(id);
}

export function allFiles(segments: Segment[]): FileProgress[] {
  return [...new Map(segments.flatMap((segment) => [...segment.files])).values()];
}

export interface SegmentChange {
  names: string[];
  writes: Map<string, Buffer>;
  obsolete: string[];
}

export function addSegment(
  table: IcebergTable,
  segments: Segment[],
  changed: Segment['files'],
): SegmentChange {
  let files = changed;
  let kept = segments.length;
  while (kept > 0 && segments[kept - 1]!.files.size <= 2 * files.size) {
    files = new Map([...segments[--kept]!.files, ...files]);
  }
  // The underscore hides it from other tools' removal of files that no snapshot names. It holds JSON,
  // but the table buckets of REST catalogs refuse that extension here.
  const name = `_ingested-${randomUUID()}.stats`;
  return {
    names: [...segments.slice(0, kept).map((segment) => segment.name), name],
    writes: new Map([[metadataPath(table, name), Buffer.from(JSON.stringify([...files.values()]))]]),
    obsolete: segments.slice(kept).map((segment) => metadataPath(table, segment.name)),
  };
}
