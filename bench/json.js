// Compares JSON with Avro on the ride example, from messages in memory to Parquet files, in CPU time.
//   node bench/json.js [events] [runs]
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import avsc from 'avsc';
import { compile } from '../dist/src/compiler/compile.js';
import { REJECT_COLUMNS, storedColumns } from '../dist/src/model/stored-columns.js';
import { findFiles } from '../dist/src/project/files.js';
import { ParquetWriter } from '../dist/src/runtime/batch/parquet-writer.js';
import { Pipeline } from '../dist/src/runtime/pipeline.js';
import { parseAvroSchema } from '../dist/src/schemas/avro/parse.js';
import { freshFieldIds } from '../dist/src/warehouse/definition.js';
import { ROOT } from '../scripts/prepare.js';
import { rideSchemas } from '../scripts/ride-avro.js';
import { rideJson, someRideEvents } from '../scripts/ride-events.js';

const [events = 1_000_000, runs = 3] = process.argv.slice(2).map(Number);
const EVENTS_PER_SEGMENT = 500;
const rides = [...someRideEvents(Math.min(events, 100_000))];
const schemas = rideSchemas();
const writers = schemas.map((schema) => parseAvroSchema(JSON.stringify(schema)));
const encoders = new Map(
  schemas.map((schema, id) => [schema.name, { id, type: avsc.Type.forSchema(schema) }]),
);

const FORMATS = {
  avro: {
    encode({ type, fields }) {
      const encoder = encoders.get(type);
      return Buffer.concat([Buffer.of(0, 0, 0, 0, encoder.id), encoder.type.toBuffer(fields)]);
    },
  },
  'json, wrapped': { encode: rideJson },
  'json, type field': {
    clause: 'TYPE BY type',
    encode: ({ type, fields }) => JSON.stringify({ type, ...fields }),
  },
};

function planWith(clause = '') {
  const read = (path) => readFileSync(join(ROOT, path), 'utf8');
  const text = read('mappings/rides.map').replace('SOURCE rides', `SOURCE rides ${clause}`);
  return compile({
    maps: [{ path: 'mappings/rides.map', text }],
    glob: (glob) => findFiles(ROOT, glob),
    read,
  }).plan;
}

function segmentsOf(encode) {
  return Array.from({ length: Math.ceil(rides.length / EVENTS_PER_SEGMENT) }, (_, i) => {
    const values = rides
      .slice(i * EVENTS_PER_SEGMENT, (i + 1) * EVENTS_PER_SEGMENT)
      .map((ride) => Buffer.from(encode(ride)));
    return { bytes: Buffer.concat(values), lengths: values.map(({ length }) => length) };
  });
}

class Cursor {
  timestampMs = 0;
  headerCount = 0;
  valueStart = 0;
  valueEnd = 0;
  at = 0;

  constructor({ bytes, lengths }, firstOffset) {
    Object.assign(this, { bytes, lengths, offset: firstOffset - 1 });
  }

  next() {
    if (this.at === this.lengths.length) return false;
    this.valueStart = this.valueEnd;
    this.valueEnd += this.lengths[this.at++];
    this.offset++;
    return true;
  }
}

async function eventsPerCpuSecond({ sources, tables: [table] }, segments, writer) {
  const dataDir = mkdtempSync(join(tmpdir(), 'eventfold-bench-'));
  const layout = (fields, partitionBy) => ({ dataDir, fieldIds: freshFieldIds(fields), partitionBy });
  const targets = [
    { table, rows: layout(storedColumns(table), table.partitionBy), rejects: layout(REJECT_COLUMNS, []) },
  ];
  const pipeline = new Pipeline({ sources, targets, writer, schemas: { get: (id) => writers[id] } });
  const stream = { id: 'bench', name: 'rides', partition: 0 };
  pipeline.seek(stream, sources[0].name, table.name, 0);
  const before = process.cpuUsage();
  let offset = 0;
  for (let i = 0; offset < events; i++) {
    const segment = segments[i % segments.length];
    const messages = new Cursor(segment, offset);
    await pipeline.consume({ stream, messages, nextOffset: (offset += segment.lengths.length) });
  }
  const [{ tally }] = await pipeline.seal();
  const { user, system } = process.cpuUsage(before);
  rmSync(dataDir, { recursive: true });
  if (tally.counts.rows !== offset) throw new Error(`${offset} events made ${tally.counts.rows} rows`);
  return (offset / (user + system)) * 1e6;
}

const writer = await ParquetWriter.open();
const contenders = Object.entries(FORMATS).map(([format, { clause, encode }]) => ({
  format,
  plan: planWith(clause),
  segments: segmentsOf(encode),
  rates: [],
}));
for (let run = 0; run < runs; run++) {
  for (const { plan, segments, rates } of contenders)
    rates.push(await eventsPerCpuSecond(plan, segments, writer));
}
writer.close();

const median = ({ rates }) => rates.toSorted((a, b) => a - b)[rates.length >> 1];
console.table(
  contenders.map((each) => ({
    format: each.format,
    'bytes/event': Math.round(each.segments.reduce((sum, { bytes }) => sum + bytes.length, 0) / rides.length),
    'events/CPU-s': Math.round(median(each)),
    '% of Avro': Math.round((100 * median(each)) / median(contenders[0])),
  })),
);
