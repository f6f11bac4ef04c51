// Parquet through DuckDB. A record is a row as JSON, with times as text and bytes as base64.
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DuckDBTypeId } from '@duckdb/node-api';
import { messageOf } from '../../../model/errors.ts';
import {
  FileError,
  endOf,
  type ColumnContent,
  type FolderColumn,
  type RecordBlock,
  type RecordFile,
  type ReadListener,
} from '../../../model/record-file.ts';
import { structFields } from '../../../model/types.ts';
import { copyWithSchema, footerOf, type Footer, type SchemaElement } from '../../../parquet/schema-reader.ts';
import { expandsTooFar, UNCHECKED_BYTES, MAX_EXPANSION } from '../bytes.ts';
import { folderColumns } from '../folder-columns.ts';
import { damaged, textBlock, type Input, type BinaryDecoders } from '../records.ts';
import { hasRespelledKeys, isReadDirectly, rowTypeOf, type ColumnType } from './columns.ts';
import {
  query,
  isOutOfMemory,
  MEMORY_LIMIT,
  columnsOf,
  rowSql,
  type JsonRows,
  type DuckDbColumn,
} from './duckdb.ts';
import { physicalSchema, recordWriter } from './physical-rows.ts';
import { sqlTypeOf } from './sql-types.ts';

/** Rows repeat their columns' names, and a dictionary spells a value once, so they may far outgrow the file. */
const MAX_JSON_EXPANSION = 10_000;

interface ParquetInput {
  input: Input;
  decoders: BinaryDecoders;
  footer: Footer;
  folders: FolderColumn[];
  /** Undefined if DuckDB would misread the file as it is. */
  directSql?: string;
}

function unreadable(input: Input, error: unknown): FileError {
  if (error instanceof FileError) return error;
  if (isOutOfMemory(error)) {
    return new FileError(
      `reading ${input.shownAs} takes more than the limit of ${MEMORY_LIMIT} of memory`,
      'write it again, with smaller row groups',
    );
  }
  const [problem] = messageOf(error).split('\n');
  return damaged(input, `the Parquet file is cut short or corrupt (${problem})`, error);
}

function requireDistinctNames({ children }: SchemaElement, input: Input): void {
  const seen = new Set<string>();
  for (const child of children) {
    if (seen.has(child.name)) {
      throw new FileError(
        `${input.shownAs} has two columns named ${JSON.stringify(child.name)}`,
        'write it again, and give each column its own name',
      );
    }
    seen.add(child.name);
    requireDistinctNames(child, input);
  }
}

/** A temporary copy of the file for physical-rows.ts. With `schemaOnly`, it has no pages. */
async function physicalCopy(
  input: Input,
  footer: Footer,
  schemaOnly = false,
): Promise<{ path: string; columns: DuckDbColumn[]; row: ColumnType; remove: () => Promise<void> }> {
  const cannotCopy = (cause: unknown): never => {
    throw new FileError(
      `cannot copy ${input.shownAs} to ${tmpdir()}, which reading it exactly needs: ${messageOf(cause)}`,
      'set TMPDIR to a folder with room for it',
    );
  };
  const folder = await mkdtemp(join(tmpdir(), 'eventfold-')).catch(cannotCopy);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const path = join(folder, 'copy.parquet');
    const names = new Map<string, string>();
    const changed = { ...footer, root: physicalSchema(footer.root, names) };
    await copyWithSchema(schemaOnly ? undefined : input.path, changed, path).catch(cannotCopy);
    const columns = await columnsOf(path);
    return { path, columns, row: rowTypeOf(footer.root, columns, names), remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

/** Reads the rows from their physical values, leaving out the first `skipped`. */
async function* physicalRows({ input, footer, folders, decoders }: ParquetInput, skipped: number): JsonRows {
  const { path, columns, row, remove } = await physicalCopy(input, footer);
  try {
    const write = recordWriter(row, folders, decoders);
    const sql = `${rowSql(path, columns, [], 'physical')} OFFSET ${skipped}`;
    for await (const rows of query(sql, footer.rowCount - skipped)) yield rows.map(write);
  } finally {
    await remove();
  }
}

/**
 * Reads directly for as long as that works. DuckDB fails the query at one odd value, such as text that is not UTF-8, so
 * the remaining rows are then read from their physical values.
 */
async function* exactRows(file: ParquetInput): JsonRows {
  let done = 0;
  if (file.directSql !== undefined) {
    try {
      for await (const rows of query(file.directSql, file.footer.rowCount)) {
        done += rows.length;
        yield rows;
      }
      return;
    } catch (error) {
      if (isOutOfMemory(error)) throw error;
    }
  }
  yield* physicalRows(file, done);
}

async function* format1Rows({ input, footer }: ParquetInput): JsonRows {
  const path = resolve(input.path);
  const columns = await columnsOf(path);
  const names = columns.map(([name]) => name);
  yield* query(rowSql(path, columns, folderColumns(input, names), 'format1'), footer.rowCount);
}

async function* blocksOf(
  { input, footer }: ParquetInput,
  chunks: JsonRows,
  listener?: ReadListener,
): AsyncGenerator<RecordBlock> {
  let first = 0;
  try {
    let bytesLeft = Math.max(UNCHECKED_BYTES, (await stat(input.path)).size * MAX_JSON_EXPANSION);
    for await (const rows of chunks) {
      const block = textBlock(rows, first);
      if ((bytesLeft -= block.bytes.length) < 0) throw expandsTooFar(input, MAX_JSON_EXPANSION);
      first = endOf(block);
      listener?.onProgress?.(first / footer.rowCount);
      yield block;
    }
  } catch (error) {
    throw unreadable(input, error);
  }
}

/** Undefined if the record's JSON shows all that a decoder needs to know of the column. */
function contentOf(type: ColumnType): ColumnContent | undefined {
  if (type.kind === 'leaf') {
    const kind = type.annotation?.kind;
    if (kind === 'json' || kind === 'uuid') return kind;
    return !kind && type.typeId === DuckDBTypeId.BLOB ? 'bytes' : undefined;
  }
  if (type.kind === 'struct') {
    const members = type.members.flatMap(([name, member]): [string, ColumnContent][] => {
      const content = contentOf(member);
      return content ? [[name, content]] : [];
    });
    return members.length > 0 ? { members } : undefined;
  }
  const keys = type.kind === 'map' ? contentOf(type.key) : undefined;
  const items = contentOf(type.item);
  return keys || items ? { keys, items } : undefined;
}

async function openChecked(input: Input, decoders: BinaryDecoders): Promise<RecordFile> {
  const path = resolve(input.path);
  const footer = await footerOf(path);
  for (const { packedBytes, unpackedBytes } of footer.chunks)
    if (unpackedBytes > Math.max(UNCHECKED_BYTES, packedBytes * MAX_EXPANSION)) throw expandsTooFar(input);
  requireDistinctNames(footer.root, input);
  const names = footer.root.children.map(({ name }) => name);
  const folders = folderColumns(input, names);
  const file: ParquetInput = { input, decoders, footer, folders };
  let row: ColumnType;
  if (isReadDirectly(footer.root)) {
    const columns = await columnsOf(path);
    row = rowTypeOf(footer.root, columns, new Map());
    if (!hasRespelledKeys(row)) file.directSql = rowSql(path, columns, folders, 'direct');
  } else {
    const copy = await physicalCopy(input, footer, true);
    await copy.remove();
    row = copy.row;
  }
  const { members = [] } = (contentOf(row) ?? {}) as { members?: [string, ColumnContent][] };
  return {
    format: 'parquet',
    fields: structFields(sqlTypeOf(row)),
    columns: [...members, ...folders.map(([name]): [string, ColumnContent] => [name, 'folder'])],
    blocks: (listener) => blocksOf(file, exactRows(file), listener),
    format1Blocks: () => blocksOf(file, format1Rows(file)),
  };
}

export function openParquet(input: Input, decoders: BinaryDecoders): Promise<RecordFile> {
  return openChecked(input, decoders).catch((error) => Promise.reject(unreadable(input, error)));
}
