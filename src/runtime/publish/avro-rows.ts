// Writes rows of a column batch in Avro's binary encoding, as the schema of `avroSchemaOf` describes them.
import type { ColumnBuffer } from '../../parquet/buffers/column.ts';
import { scalarAt } from '../../parquet/buffers/column-values.ts';
import type { GrowingBytes } from '../../base/growing-bytes.ts';
import { INLINE_BYTES } from '../../parquet/buffers/texts.ts';

type Writer = (out: GrowingBytes, row: number) => void;

function putBytes(out: GrowingBytes, bytes: Uint8Array): void {
  out.zigzag(bytes.length);
  out.put(bytes);
}

/** The shortest big-endian two's complement. */
function unscaledBytes(value: bigint): Buffer {
  const size = Math.floor((value < 0n ? ~value : value).toString(2).length / 8) + 1;
  return Buffer.from(
    BigInt.asUintN(8 * size, value)
      .toString(16)
      .padStart(2 * size, '0'),
    'hex',
  );
}

function valueWriter(column: ColumnBuffer): Writer {
  switch (column.type.kind) {
    case 'boolean':
    case 'float':
    case 'double':
      return (out, row) => out.copy(column.view, row * column.width, (row + 1) * column.width);
    case 'int':
    case 'date':
    case 'enum':
      return (out, row) => out.zigzag(column.i32[row]!);
    case 'string':
    case 'json':
    case 'bytes':
      return (out, row) => {
        const length = column.i32[row * 4]!;
        const isInline = length <= INLINE_BYTES;
        const start = isInline ? row * 16 + 4 : 4 * column.i32[row * 4 + 2]!;
        out.zigzag(length);
        out.copy(isInline ? column.view : column.heap.view, start, start + length);
      };
    case 'uuid':
      return (out, row) => putBytes(out, Buffer.from(scalarAt(column, row) as string));
    case 'decimal':
      return (out, row) => putBytes(out, unscaledBytes(scalarAt(column, row) as bigint));
    case 'struct': {
      const writeMembers = avroRowWriter(column.children);
      return (out, row) => writeMembers(out, column.memberAt(row));
    }
    case 'list':
    case 'map': {
      // An entry of a map is written as a record of its key and its value is.
      const writeItem = avroRowWriter(column.children.slice(0, 1));
      return (out, row) => {
        const [first, count] = [column.i32[row * 2]!, column.i32[row * 2 + 1]!];
        if (count > 0) out.zigzag(count);
        for (let item = first; item < first + count; item++) writeItem(out, item);
        out.zigzag(0);
      };
    }
    default:
      return (out, row) => out.zigzag64(column.i32[row * 2]!, column.i32[row * 2 + 1]!);
  }
}

export function avroRowWriter(columns: ColumnBuffer[]): Writer {
  const writers = columns.map(valueWriter);
  return (out, row) => {
    for (let i = 0; i < columns.length; i++) {
      const column = columns[i]!;
      const isPresent = !column.nullable || column.isValid(row);
      if (column.nullable) out.zigzag(Number(isPresent));
      if (isPresent) writers[i]!(out, row);
    }
  };
}
