// A segment holds JSON that is too large for a table property. It is a manifest of no files with the JSON in its
// header, so that a tag can keep it from other tools' clean-ups.
import { randomUUID } from 'node:crypto';
import { headerValue } from '../iceberg/spec/avro-file.ts';
import { encodeManifest } from '../iceberg/spec/manifest.ts';
import { currentSchema, specOf } from '../iceberg/spec/metadata.ts';
import type { IcebergTable } from '../iceberg/table.ts';

/** A new segment's file name and bytes. `key` names the header's entry. */
export function encodeSegment(
  { metadata }: IcebergTable,
  key: string,
  content: unknown,
): { name: string; bytes: Buffer } {
  const header = { [key]: JSON.stringify(content) };
  return {
    name: `${randomUUID()}.avro`,
    bytes: encodeManifest(currentSchema(metadata), specOf(metadata), [], header),
  };
}

export function decodeSegment<Content>(bytes: Buffer, key: string): Content {
  return JSON.parse(headerValue(bytes, key)) as Content;
}
