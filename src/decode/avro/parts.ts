// Finds what an Avro body has at a path.
import { findByName } from '../../model/names.ts';
import type { AvroRecord, AvroType } from '../../schemas/avro/schema.ts';
import type { Writer, PartFinder, PartSink } from '../format.ts';
import { JsonDocument } from '../json/document.ts';
import { findInJson } from '../json/parts.ts';
import { AvroCursor, skip } from './cursor.ts';
import { readAsJson } from './json-text.ts';

/** Steps over a value, and adds what it has at the rest of the path. */
type Finder = (cursor: AvroCursor, parts: PartSink) => void;

interface Search {
  path: readonly string[];
  writerOf: (record: AvroRecord) => Writer;
}

function inRecord(record: AvroRecord, steps: number, search: Search): Finder {
  if (steps === search.path.length) {
    const writer = search.writerOf(record);
    return (cursor, parts) => {
      const start = cursor.position;
      skip(cursor, record, 0);
      parts.add({ kind: 'record', writer, bytes: cursor.bytes, start, end: cursor.position, steps });
    };
  }
  const { fields } = record;
  const wanted = findByName(fields, search.path[steps]!, ({ name }) => name);
  const find = wanted && finderOf(wanted.type, steps + 1, search);
  return (cursor, parts) => {
    for (let i = 0; i < fields.length; i++) {
      if (fields[i] === wanted) find!(cursor, parts);
      else skip(cursor, fields[i]!.type, 0);
    }
    if (!wanted) parts.add({ kind: 'none', why: 'missing', steps });
  };
}

function finderOf(type: AvroType, steps: number, search: Search): Finder {
  switch (type.kind) {
    case 'record':
      return inRecord(type, steps, search);
    case 'union': {
      const branches: Finder[] = [];
      return (cursor, parts) => {
        const index = cursor.index(type.branches.length);
        (branches[index] ??= finderOf(type.branches[index]!, steps, search))(cursor, parts);
      };
    }
    case 'array': {
      const findInItem = finderOf(type.items, steps, search);
      return (cursor, parts) => {
        parts.isList = true;
        for (let count = cursor.block(); count > 0; count = cursor.block())
          while (count-- > 0) findInItem(cursor, parts);
      };
    }
    case 'string':
    case 'bytes': {
      const kind = type.kind === 'string' ? 'text' : 'bytes';
      return (cursor, parts) => {
        const start = cursor.take(cursor.int());
        parts.add({ kind, bytes: cursor.bytes, start, end: cursor.position, steps });
      };
    }
    case 'enum':
      return (cursor, parts) =>
        parts.add({ kind: 'string', text: type.symbols[cursor.index(type.symbols.length)]!, steps });
    default:
      return (cursor, parts) =>
        findInJson(new JsonDocument(readAsJson(cursor, type), steps), search.path, steps, parts);
  }
}

export function avroPartFinder(written: AvroType, search: Search): PartFinder {
  const cursor = new AvroCursor();
  const find = finderOf(written, 0, search);
  return ({ bytes, start, end }, parts) => {
    find(cursor.open(bytes, start, end), parts);
    cursor.finish();
  };
}
