// Generates, for one writer's layout and one mapping, a function that decodes a message and adapts it
// straight into column buffers. Unread fields are stepped over, and text is copied as bytes.
import { Program, quote } from '../../compiler/emit/program.ts';
import type { MessageMeta } from '../../model/adapter.ts';
import type { EventType, Mapping } from '../../model/plan.ts';
import { fieldsRead } from '../../model/reads.ts';
import { isTimestamp, type Field } from '../../model/types.ts';
import type { AvroField, AvroType } from '../../schemas/avro/schema.ts';
import { sqlTypeOf } from '../../schemas/avro/to-sql.ts';
import type { ColumnBatch } from '../../parquet/buffers/column-batch.ts';
import { absentValue } from '../mismatch.ts';
import { emitRows } from '../row-code.ts';
import { textSlot, longSlot, type Slot } from '../slot.ts';
import { type AvroCursor, skip } from './cursor.ts';
import { avroReader, matchFields } from './reader.ts';
import { meansOtherwise } from './scalars.ts';

/** Once the branches of the unions around its event are known, a body is a flat run of fields. */
export interface LayoutField {
  field: AvroField;
  /** A `choice` is the index of a union's branch. */
  part: 'event' | 'envelope' | 'choice';
}

/** The statements that read one field, and how to reach it afterwards. */
interface FieldCode {
  code: string;
  slot: Slot;
}

/** The SQL kind that the cursor's method for each of these Avro types gives without conversion. */
const READ_AS_IS: Partial<Record<AvroType['kind'], string>> = {
  boolean: 'boolean',
  int: 'int',
  float: 'float',
  double: 'double',
  long: 'bigint',
  string: 'string',
};

/**
 * Finds the type that `fits`, alone or in a union with null. `present` is code that reads the union's index, if there
 * is one, and tells whether the value is there.
 */
function branchOf(
  writer: AvroType,
  field: Field,
  fits: (branch: AvroType) => boolean,
): { branch: AvroType; present: string } | undefined {
  const branches = writer.kind === 'union' ? writer.branches : [writer];
  const at = branches.findIndex(fits);
  if (at < 0) return undefined;
  if (writer.kind !== 'union') return { branch: writer, present: 'true' };
  const optional = field.nullable && branches.length === 2 && branches[1 - at]!.kind === 'null';
  return optional ? { branch: branches[at]!, present: `cursor.index(2) === ${at}` } : undefined;
}

/** The microseconds in one unit of the writer's timestamp. Undefined for nanoseconds and for other types. */
function microsPerUnit(writer: AvroType): number | undefined {
  const type = writer.kind === 'long' ? sqlTypeOf(writer).type : undefined;
  if (!type || !isTimestamp(type) || !('wireUnit' in type)) return undefined;
  return type.wireUnit === 'millis' ? 1000 : type.wireUnit === 'micros' ? 1 : undefined;
}

function emitConverted(program: Program, writer: AvroType, field: Field, name: string): FieldCode {
  const read = `${program.constant(avroReader(writer, field, field.name))}(cursor)`;
  const time =
    isTimestamp(field.type) && branchOf(writer, field, (branch) => microsPerUnit(branch) !== undefined);
  if (!time) return { code: `const ${name} = ${read};`, slot: { value: name } };
  // A timestamp that is not a safe integer is read again by the general reader.
  const start = program.fresh('position');
  const isSafe = `typeof (${name} = cursor.long()) === 'number' && Number.isSafeInteger(${name} *= ${microsPerUnit(time.branch)})`;
  return {
    code: `let ${name} = null; const ${start} = cursor.position;\nif (${time.present} && !(${isSafe})) { cursor.position = ${start}; ${name} = ${read}; }`,
    slot: longSlot(name),
  };
}

function emitRead(program: Program, writer: AvroType, field: Field): FieldCode {
  const name = program.fresh(field.name);
  const direct = branchOf(
    writer,
    field,
    (branch) => READ_AS_IS[branch.kind] === field.type.kind && !meansOtherwise(branch, field.type),
  );
  if (!direct) return emitConverted(program, writer, field, name);
  const { present } = direct;
  const { kind } = direct.branch;
  if (kind !== 'string') {
    const code = `const ${name} = ${present} ? cursor.${kind}() : null;`;
    return { code, slot: kind === 'long' ? longSlot(name) : { value: name } };
  }
  const start = program.fresh('start');
  const code = `let ${name} = -1, ${start} = 0;\nif (${present}) ${start} = cursor.take(${name} = cursor.int());`;
  return { code, slot: textSlot(program, 'cursor', start, name, field.name) };
}

function matchLayout(fields: LayoutField[], type: EventType, read: Field[]): Map<AvroField, Field[]> {
  const match = (part: LayoutField['part']): Map<AvroField, Field[]> =>
    matchFields(
      fields.filter((each) => each.part === part).map((each) => each.field),
      read.filter(({ name }) => type.envelopeFields.includes(name) === (part === 'envelope')),
    );
  return new Map([...match('event'), ...match('envelope')]);
}

/** The generated function reads from the position that `cursor` has when it is called. */
export function generateAvroDecoder(
  cursor: AvroCursor,
  layout: LayoutField[],
  type: EventType,
  mapping: Mapping,
  batch: ColumnBatch,
): (meta: MessageMeta) => void {
  const program = new Program();
  const read = fieldsRead(type.fields, mapping.rules);
  const matches = matchLayout(layout, type, read);
  const slots = new Map<string, Slot>();

  const lines = layout.map(({ field: written }) => {
    const fields = matches.get(written);
    if (!fields) return `${program.constant(skip)}(cursor, ${program.constant(written.type)}, 0);`;
    const reads = fields.map((field) => {
      const { code, slot } = emitRead(program, written.type, field);
      slots.set(field.name, slot);
      return code;
    });
    const start = program.fresh('position');
    return reads.length === 1
      ? reads[0]!
      : `const ${start} = cursor.position;\n${reads.join(`\ncursor.position = ${start};\n`)}`;
  });
  lines.push('cursor.finish();');
  for (const field of read.filter(({ name }) => !slots.has(name))) {
    const value = program.fresh(field.name);
    const absent = `${program.constant(absentValue)}(${program.constant(field)}, ${quote(field.name)})`;
    lines.push(`const ${value} = ${absent};`);
    slots.set(field.name, { value });
  }
  lines.push(emitRows(program, mapping, slots, batch));
  return program.build(`(meta) => {\nconst cursor = ${program.constant(cursor)};\n${lines.join('\n')}\n}`);
}
