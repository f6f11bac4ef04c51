// An Avro schema with its names resolved. A recursive schema is a cyclic graph.
import type { Meaning } from '../../model/types.ts';

export type AvroLogical =
  | { name: 'decimal'; precision: number; scale: number }
  | { name: 'uuid' | 'date' | 'time-millis' | 'time-micros' }
  | { name: `${'' | 'local-'}timestamp-${'millis' | 'micros' | 'nanos'}` };

export interface AvroPrimitive {
  kind: 'null' | 'boolean' | 'int' | 'long' | 'float' | 'double' | 'bytes' | 'string';
  /** Set only if it is valid for this type, since Avro ignores any other. */
  logical?: AvroLogical;
  means?: Meaning;
}

export interface AvroNamed {
  name: string;
  fullName: string;
  /** Each alias is a full name. */
  aliases: string[];
}

export interface AvroField {
  name: string;
  type: AvroType;
  aliases: string[];
  /** The default's JSON, with every number as a LosslessNumber. Undefined when there is none. */
  default: unknown;
  doc: string | undefined;
}

export interface AvroRecord extends AvroNamed {
  kind: 'record';
  fields: AvroField[];
  means?: Meaning;
}

export interface AvroEnum extends AvroNamed {
  kind: 'enum';
  symbols: string[];
  default: string | undefined;
}

export interface AvroFixed extends AvroNamed {
  kind: 'fixed';
  size: number;
  logical?: AvroLogical;
}

export interface AvroUnion {
  kind: 'union';
  branches: AvroType[];
}

export type AvroType =
  | AvroPrimitive
  | AvroRecord
  | AvroEnum
  | AvroFixed
  | AvroUnion
  | { kind: 'array'; items: AvroType }
  | { kind: 'map'; values: AvroType };

export function partsOf(type: AvroType): AvroType[] {
  if (type.kind === 'record') return type.fields.map((field) => field.type);
  if (type.kind === 'union') return type.branches;
  return type.kind === 'array' ? [type.items] : type.kind === 'map' ? [type.values] : [];
}

export function branchRecords(type: AvroType): AvroRecord[] {
  return type.kind === 'union' ? type.branches.filter((branch) => branch.kind === 'record') : [];
}

/** Whether the record only chooses between other records. One optional record, `["null", R]`, is no choice. */
export function isWrapper({ fields }: AvroRecord): boolean {
  const type = fields.length === 1 ? fields[0]!.type : undefined;
  if (type?.kind !== 'union') return false;
  const records = branchRecords(type).length;
  const nulls = type.branches.filter((branch) => branch.kind === 'null').length;
  return records + nulls === type.branches.length && records > nulls;
}
