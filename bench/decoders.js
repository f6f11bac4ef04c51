// The ride events, decoded and adapted into column buffers in each framing: node bench/decoders.js [EVENTS]
// It leaves out Kafka and Parquet, and counts CPU time.
import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import protobuf from 'protobufjs';
import { compile } from '../dist/src/compiler/compile.js';
import { storedColumns } from '../dist/src/model/stored-columns.js';
import { ColumnBatch } from '../dist/src/runtime/batch/column-batch.js';
import { CurrentMessage } from '../dist/src/runtime/decode/current-message.js';
import { TableDecoder } from '../dist/src/runtime/decode/table-decoder.js';
import { parseAvroSchema } from '../dist/src/schemas/avro/parse.js';
import { parseProtoSchema } from '../dist/src/schemas/protobuf/link.js';
import { rideSchemas } from '../scripts/ride-avro.js';
import { someRideEvents } from '../scripts/ride-events.js';

const DISTINCT_EVENTS = 20_000;
const ROUNDS = 5;
const count = Number(process.argv[2] ?? 2_000_000);
const records = rideSchemas();
const events = [...someRideEvents(DISTINCT_EVENTS)];

function protoOf({ name, namespace, fields }) {
  const lines = fields.map((field, i) => {
    const type = [field.type].flat().find((branch) => branch !== 'null');
    const label = Array.isArray(field.type) ? 'optional ' : '';
    return `${label}${{ int: 'int32', long: 'int64', boolean: 'bool' }[type] ?? type} ${field.name} = ${i + 1};`;
  });
  return `syntax = "proto3"; package ${namespace}; message ${name} { ${lines.join(' ')} }`;
}

const FORMATS = {
  Avro: {
    extension: 'avsc',
    textOf: (record) => JSON.stringify(record),
    parse: parseAvroSchema,
    encoder: (record) => avsc.Type.prototype.toBuffer.bind(avsc.Type.forSchema(record)),
  },
  Protobuf: {
    extension: 'proto',
    textOf: protoOf,
    parse: parseProtoSchema,
    encoder(record) {
      const type = protobuf.parse(protoOf(record), { keepCase: true }).root.lookupType(record.name);
      return (fields) => Buffer.concat([Buffer.of(0), type.encode(fields).finish()]);
    },
  },
};

/** Gives a function that decodes every event once. */
function prepare({ extension, textOf, parse, encoder }) {
  const texts = new Map(records.map((record) => [`schemas/${record.name}.${extension}`, textOf(record)]));
  const map = readFileSync(new URL('../mappings/rides.map', import.meta.url), 'utf8');
  const { plan, diagnostics } = compile({
    maps: [{ path: 'rides.map', text: map.replace('*.avsc', `*.${extension}`) }],
    glob: () => [...texts.keys()],
    read: (path) => texts.get(path),
  });
  if (diagnostics.length > 0) throw new Error(diagnostics[0].message);
  const [[source], [table]] = [plan.sources, plan.tables];
  const writers = new Map([...texts.values()].map((text, id) => [id, parse(text)]));
  const encoders = records.map(encoder);
  const values = events.map(({ type, fields }) => {
    const id = records.findIndex(({ name }) => name === type);
    return Buffer.concat([Buffer.of(0, 0, 0, 0, id), encoders[id](fields)]);
  });

  const batch = new ColumnBatch(storedColumns(table));
  const decoder = new TableDecoder({ source, table, batch });
  const message = new CurrentMessage(source, { get: (id) => writers.get(id) });
  const cursor = { bytes: Buffer.concat(values), valueStart: 0, valueEnd: 0, headerCount: 0 };
  const lengths = values.map(({ length }) => length);
  return () => {
    cursor.valueEnd = 0;
    for (const length of lengths) {
      cursor.valueStart = cursor.valueEnd;
      cursor.valueEnd += length;
      message.moveTo(undefined, cursor);
      decoder.decode(message);
    }
    if (batch.rowCount !== events.length)
      throw new Error(`${batch.rowCount} rows from ${events.length} events`);
    batch.clear();
  };
}

function eventsPerCpuSecond(decodeAll) {
  const passes = Math.ceil(count / ROUNDS / events.length);
  const before = process.cpuUsage();
  for (let pass = 0; pass < passes; pass++) decodeAll();
  const { user, system } = process.cpuUsage(before);
  return (passes * events.length * 1e6) / (user + system);
}

const runs = Object.entries(FORMATS).map(([name, format]) => ({
  name,
  decodeAll: prepare(format),
  rates: [],
}));
for (let round = 0; round < ROUNDS; round++)
  for (const run of runs) run.rates.push(eventsPerCpuSecond(run.decodeAll));
const medians = runs.map(({ rates }) => rates.sort((a, b) => a - b)[ROUNDS >> 1]);
for (const [i, { name }] of runs.entries()) {
  const share = Math.round((100 * medians[i]) / medians[0]);
  console.log(`${name.padEnd(10)}${(medians[i] / 1e6).toFixed(2)}M events per CPU-second  ${share}%`);
}
