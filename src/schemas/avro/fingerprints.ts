// The fingerprints by which Avro's single-object encoding names a schema: CRC-64-AVRO of its Parsing Canonical Form.
import { addTo } from '../../base/collections.ts';
import type { BareSchemas } from '../../model/plan.ts';
import type { AvroType } from './schema.ts';
import { everyAvroVersion, type AvroVersion } from './versions.ts';

const POLYNOMIAL = 0xc15d213aa4d7a795n;

function canonical(type: AvroType, written: Set<string>): unknown {
  const inner = (part: AvroType): unknown => canonical(part, written);
  if (type.kind === 'union') return type.branches.map(inner);
  if (type.kind === 'array') return { type: 'array', items: inner(type.items) };
  if (type.kind === 'map') return { type: 'map', values: inner(type.values) };
  if (!('fullName' in type)) return type.kind;
  if (written.has(type.fullName)) return type.fullName;
  written.add(type.fullName);
  const named = { name: type.fullName, type: type.kind };
  if (type.kind === 'fixed') return { ...named, size: type.size };
  if (type.kind === 'enum') return { ...named, symbols: type.symbols };
  return { ...named, fields: type.fields.map((field) => ({ name: field.name, type: inner(field.type) })) };
}

/** In hexadecimal, with the bytes in a message's order. */
function fingerprintOf(type: AvroType): string {
  let crc = POLYNOMIAL;
  for (const byte of Buffer.from(JSON.stringify(canonical(type, new Set())))) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (POLYNOMIAL & -(crc & 1n));
  }
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(crc);
  return bytes.toString('hex');
}

/** Versions that differ only in their logical types have one fingerprint. */
export function versionsByFingerprint(schemas: BareSchemas): Map<string, AvroVersion[]> {
  const versions = new Map<string, AvroVersion[]>();
  for (const version of everyAvroVersion(schemas))
    addTo(versions, fingerprintOf(version.writer), { ...version, replaces: [] });
  return versions;
}
