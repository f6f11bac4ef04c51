import type { AvroRecord, AvroType } from './schema.ts';

export function branchRecords(type: AvroType): AvroRecord[] {
  return type.kind === 'union' ? type.branches.filter((branch) => branch.kind === 'record') : [];
}

/** Whether it only chooses between other records. One optional record, `["null", R]`, is an ordinary field. */
export function isWrapper({ fields }: AvroRecord): boolean {
  const type = fields.length === 1 ? fields[0]!.type : undefined;
  if (type?.kind !== 'union') return false;
  const records = branchRecords(type).length;
  const nulls = type.branches.filter((branch) => branch.kind === 'null').length;
  return records + nulls === type.branches.length && records > nulls;
}
