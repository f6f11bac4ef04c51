import { property } from '../../compiler/emit/javascript.ts';
import { Program } from '../../compiler/emit/program.ts';
import type { MessageMeta } from '../../model/adapter.ts';
import type { EventType, Mapping, Source, Table } from '../../model/plan.ts';
import { fieldsRead } from '../../model/reads.ts';
import { Rejection } from '../../model/rejects.ts';
import type { Struct } from '../../model/values.ts';
import type { AvroType } from '../../schemas/avro/schema.ts';
import type { ColumnBatch } from '../batch/column-batch.ts';
import { AvroCursor } from './avro/cursor.ts';
import { generateAvroDecoder, type AvroDecoder } from './avro/decoder-code.ts';
import { layoutFinder, type Layout, type LayoutFinder } from './avro/layout.ts';
import type { CurrentMessage } from './current-message.ts';
import { FRAME_BYTES, schemaIdOf, type WriterSchemas } from './framing.ts';
import { eventReader, type JsonReader } from './json/reader.ts';
import { jsonRouter } from './json/routing.ts';
import { emitRows } from './row-code.ts';
import { typeByExpr } from './type-by.ts';
import { mappingFinder, typeNamesOf, type TypeNames } from './type-names.ts';

export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;

export interface DecoderOptions {
  source: Source;
  table: Table;
  batch: ColumnBatch;
  schemas: WriterSchemas;
  /** The type of every message, whatever it says itself. */
  givenType: EventType | undefined;
}

interface JsonRoute {
  read: JsonReader<Struct>;
  addRows: (event: Struct, meta: MessageMeta) => void;
}

interface AvroRoute {
  layout: Layout;
  /** What TYPE BY says, if the record's name does not decide. */
  given: EventType | undefined;
  type: EventType;
  /** Undefined for a type that the table never names. */
  decode: AvroDecoder | undefined;
}

interface Writer {
  schema: AvroType;
  findLayout: LayoutFinder;
  /** Most schemas have only one route, which then costs no look-up. */
  last: AvroRoute | undefined;
}

/** Takes one source's messages into one table's batch. Code is generated when a type or schema is first met. */
export class TableDecoder {
  /** Of the last message, as soon as it is known. */
  type: EventType | undefined;
  private readonly options: DecoderOptions;
  private readonly names: TypeNames;
  private readonly mappingOf: (type: EventType) => Mapping | undefined;
  private readonly routeJson: ReturnType<typeof jsonRouter>;
  private readonly typeByMeta: ReturnType<typeof typeByExpr> | undefined;
  private readonly jsonRoutes = new Map<EventType, JsonRoute>();
  private readonly writers = new Map<number, Writer>();
  private readonly avroRoutes = new Map<Layout, Map<EventType | undefined, AvroRoute>>();
  private readonly avro = new AvroCursor();

  constructor(options: DecoderOptions) {
    const { source, table, givenType } = options;
    this.options = options;
    this.names = typeNamesOf(source);
    this.mappingOf = mappingFinder(table, source);
    this.routeJson = jsonRouter(source, this.names, givenType);
    // Only JSON can be read before its type is known. Beside it, an Avro record goes by its name.
    const { typeBy } = source;
    this.typeByMeta =
      typeBy.kind === 'expr' && typeBy.fields.length === 0 ? typeByExpr(typeBy, this.names) : undefined;
  }

  /** Adds the message's rows, which are none if it is ignored. Throws a Rejection, or SchemaNeeded. */
  decode(message: CurrentMessage): void {
    const { bytes, valueStart, valueEnd } = message.cursor;
    this.type = undefined;
    if (valueEnd - valueStart > MAX_MESSAGE_BYTES) {
      throw new Rejection('too_large', `the message is over the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    }
    const id = this.options.source.format === 'json' ? undefined : schemaIdOf(bytes, valueStart, valueEnd);
    if (id === undefined) this.decodeJson(message);
    else this.decodeAvro(message, id);
  }

  private decodeAvro(message: CurrentMessage, id: number): void {
    const { bytes, valueStart, valueEnd } = message.cursor;
    const writer = this.writers.get(id) ?? this.addWriter(id);
    message.writer = writer.schema;
    const layout = writer.findLayout(this.avro.open(bytes, valueStart + FRAME_BYTES, valueEnd));
    const given = this.typeByMeta?.(undefined, message);
    let route = writer.last;
    if (route?.layout !== layout || route.given !== given)
      route = writer.last = this.avroRoute(layout, given);
    this.type = route.type;
    this.avro.position = valueStart + FRAME_BYTES;
    route.decode?.(this.avro, message);
  }

  private addWriter(id: number): Writer {
    const schema = this.options.schemas.get(id);
    const writer = { schema, findLayout: layoutFinder(schema, this.options.source.typeBy), last: undefined };
    this.writers.set(id, writer);
    return writer;
  }

  private avroRoute(layout: Layout, given: EventType | undefined): AvroRoute {
    const routes = this.avroRoutes.get(layout) ?? new Map<EventType | undefined, AvroRoute>();
    const known = routes.get(given);
    if (known) return known;
    const type = given ?? this.names.ofRecord(layout.record.fullName);
    if (!type) throw this.names.unknown(layout.record.fullName);
    const mapping = this.mappingOf(type);
    const route = {
      layout,
      given,
      type,
      decode: mapping && generateAvroDecoder(layout, type, mapping, this.options.batch),
    };
    this.avroRoutes.set(layout, routes.set(given, route));
    return route;
  }

  private decodeJson(message: CurrentMessage): void {
    let route: JsonRoute | undefined;
    const event = message.document().read((json) => {
      const { type, body } = this.routeJson(json, message);
      this.type = type;
      route = this.jsonRoutes.get(type) ?? this.addJsonRoute(type);
      return route?.read(body);
    });
    if (route && event) route.addRows(event, message);
  }

  private addJsonRoute(type: EventType): JsonRoute | undefined {
    const mapping = this.mappingOf(type);
    if (!mapping) return undefined;
    const program = new Program();
    const fields = fieldsRead(type.fields, mapping.rules);
    const slots = new Map(fields.map(({ name }) => [name, { value: property('event', name) }]));
    const route: JsonRoute = {
      read: eventReader(fields, type.fields, type.versions.length > 0),
      addRows: program.build(
        `(event, meta) => {\n${emitRows(program, mapping, slots, this.options.batch)}\n}`,
      ),
    };
    this.jsonRoutes.set(type, route);
    return route;
  }
}
