// Reads a bare body whose schema has several versions. An Avro body has no field names or numbers, so only its shape
// can tell which version wrote it. Where several versions fit, they must give the same result.
import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { EventType } from '../../model/plan.ts';
import { orRejection, Rejection } from '../../model/rejects.ts';
import { areSameRows } from '../../parquet/buffers/column-values.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import type { AvroVersion } from '../../schemas/avro/versions.ts';
import { NO_NEW_FIELDS, type Body, type BodyDecoder, type DecoderContext, type Writer } from '../format.ts';
import { Parts } from '../parts.ts';
import { AvroCursor, corrupt, skip } from './cursor.ts';

const cursor = new AvroCursor();

/** Steps over a value as `skip` does, but checks that it is valid. Adds the named types in it to `met`. */
function validate(type: AvroType, met: Set<string>, depth: number): unknown {
  if ('fullName' in type) met.add(type.fullName);
  switch (type.kind) {
    case 'boolean':
      return cursor.boolean();
    case 'int':
      return cursor.int();
    case 'enum':
      return cursor.index(type.symbols.length);
    case 'string':
      return isUtf8(cursor.slice(cursor.int())) || corrupt('a string is not UTF-8');
    case 'union':
      return validate(type.branches[cursor.index(type.branches.length)]!, met, depth);
    case 'record':
      cursor.spend(1, depth);
      for (const field of type.fields) validate(field.type, met, depth + 1);
      return;
    case 'array':
    case 'map':
      for (let count = cursor.block(); count > 0; count = cursor.block()) {
        while (count-- > 0) {
          if (type.kind === 'map') validate({ kind: 'string' }, met, depth);
          validate(type.kind === 'map' ? type.values : type.items, met, depth + 1);
        }
      }
      return;
    default:
      return skip(cursor, type, depth);
  }
}

export function fitsExactly(writer: AvroType, { bytes, start, end }: Body, met = new Set<string>()): boolean {
  cursor.open(bytes, start, end);
  return !(orRejection(() => validate(writer, met, 0)) instanceof Rejection) && cursor.position === end;
}

/** The versions that could have written the body. If none could, the current one, whose reader will say why. */
function fittingVersions(versions: AvroVersion[], body: Body): AvroVersion[] {
  let metByRoot = new Set<string>();
  const fitting = versions.filter(({ writer, replaces }) => {
    const met = new Set<string>();
    if (replaces.length === 0) metByRoot = met;
    // This version differs from its root only in types that the body does not reach, so it reads the same.
    else if (!replaces.some((name) => metByRoot.has(name))) return false;
    return fitsExactly(writer, body, met);
  });
  return fitting.length > 0 ? fitting : versions.slice(0, 1);
}

/** The result that `read` gives for all the versions alike. Throws a Rejection if they disagree, or all reject. */
function agreedResult<T>(
  what: 'body' | 'key',
  [newest, ...older]: AvroVersion[],
  read: (writer: AvroType) => T,
  areSame: (a: T, b: T) => boolean,
): T {
  const result = orRejection(() => read(newest!.writer));
  for (const { label, writer } of older) {
    const other = orRejection(() => read(writer));
    const agrees =
      result instanceof Rejection
        ? other instanceof Rejection
        : !(other instanceof Rejection) && areSame(result, other);
    if (agrees) continue;
    throw new Rejection(
      'undecodable',
      `the Avro ${what} fits both ${newest!.label} and ${label}, with different results; ` +
        'if one was never used on this topic, remove its file; if both were, the messages need a Schema Registry to name theirs',
    );
  }
  if (result instanceof Rejection) throw result;
  return result;
}

/** Adds the rows of each version that a body fits, and keeps only those of the first. */
function versionsDecoder(
  versions: AvroVersion[],
  writers: Map<AvroType, Writer>,
  context: DecoderContext,
): BodyDecoder {
  const { batch } = context;
  const decoders = new Map([...writers].map(([version, writer]) => [version, writer.decoder(context)]));
  const self = { type: undefined as EventType | undefined, newFields: NO_NEW_FIELDS };
  const decode: BodyDecoder['decode'] = (message, knownType) => {
    self.type = undefined;
    self.newFields = NO_NEW_FIELDS;
    const addRows = (version: AvroType) => {
      const decoder = decoders.get(version)!;
      const from = batch.rowCount;
      message.writer = writers.get(version);
      try {
        decoder.decode(message, knownType);
      } finally {
        // A reject has a type and new fields too.
        if (decoder.type) {
          self.type = decoder.type;
          self.newFields = decoder.newFields;
        }
      }
      return { from, to: batch.rowCount, newFields: decoder.newFields };
    };
    const kept = agreedResult('body', fittingVersions(versions, message), addRows, (a, b) => {
      const count = a.to - a.from;
      const areSame = b.to - b.from === count && areSameRows(batch.columns, a.from, b.from, count);
      batch.truncate(a.to);
      return areSame;
    });
    self.newFields = kept.newFields;
  };
  return Object.assign(self, { decode });
}

/** `versions` begins with the current one. */
export function writerOfVersions(versions: AvroVersion[], writerOf: (version: AvroType) => Writer): Writer {
  const writers = new Map(versions.map(({ writer }) => [writer, writerOf(writer)]));
  const agreeing = <T>(
    what: 'body' | 'key',
    readerOf: (writer: Writer) => (body: Body) => T,
  ): ((body: Body) => T) => {
    const readers = new Map([...writers].map(([version, writer]) => [version, readerOf(writer)]));
    return (body) =>
      agreedResult(
        what,
        fittingVersions(versions, body),
        (version) => readers.get(version)!(body),
        isDeepStrictEqual,
      );
  };
  return {
    decoder: (context) => versionsDecoder(versions, writers, context),

    keyReader: (type, isFramed) => agreeing('key', (writer) => writer.keyReader(type, isFramed)),

    structReader: (fields) => agreeing('body', (writer) => writer.structReader(fields)),

    partFinder(path) {
      const find = agreeing('body', (writer) => {
        const findInVersion = writer.partFinder(path);
        return (body) => {
          const parts = new Parts();
          findInVersion(body, parts);
          return parts;
        };
      });
      return (body, parts) => {
        const { all, isList } = find(body);
        parts.isList ||= isList;
        for (const part of all) parts.add(part);
      };
    },

    fits: (body) => versions.some(({ writer }) => fitsExactly(writer, body)),

    asJson: (body) => writers.get(fittingVersions(versions, body)[0]!.writer)!.asJson(body),
  };
}
