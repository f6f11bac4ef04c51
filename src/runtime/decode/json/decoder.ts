import { property } from '../../../compiler/emit/javascript.ts';
import { Program } from '../../../compiler/emit/program.ts';
import type { MessageMeta } from '../../../model/adapter.ts';
import type { EventType, Mapping, Source } from '../../../model/plan.ts';
import { fieldsRead } from '../../../model/reads.ts';
import type { Struct } from '../../../model/values.ts';
import type { JsonWriter } from '../../../schemas/json-schema/writer.ts';
import type { ColumnBatch } from '../../batch/column-batch.ts';
import type { CurrentMessage } from '../current-message.ts';
import { emitRows } from '../row-code.ts';
import type { TypeNames } from '../type-names.ts';
import { eventReader, takesAvroSpellings, type JsonReader } from './reader.ts';
import { jsonRouter } from './routing.ts';

export interface JsonDecoderOptions {
  source: Source;
  names: TypeNames;
  mappingOf: (type: EventType) => Mapping | undefined;
  batch: ColumnBatch;
  /** The type of every message, whatever it says itself. */
  givenType: EventType | undefined;
}

interface Route {
  read: JsonReader<Struct>;
  addRows: (event: Struct, meta: MessageMeta) => void;
}

/** Takes one source's JSON messages into one table's batch. */
export class JsonDecoder {
  /** Of the last message, as soon as it is known. */
  type: EventType | undefined;
  private readonly options: JsonDecoderOptions;
  private readonly routers = new Map<JsonWriter | undefined, ReturnType<typeof jsonRouter>>();
  private readonly routes = new Map<EventType, Route>();

  constructor(options: JsonDecoderOptions) {
    this.options = options;
  }

  /** `writer` is the schema that a framed message names. Throws a Rejection. */
  decode(message: CurrentMessage, writer?: JsonWriter): void {
    this.type = undefined;
    const router = this.routers.get(writer) ?? this.addRouter(writer);
    let route: Route | undefined;
    const event = message.document().read((json) => {
      const { type, body } = router(json, message);
      this.type = type;
      route = this.routes.get(type) ?? this.addRoute(type);
      return route?.read(body);
    });
    if (route && event) route.addRows(event, message);
  }

  private addRouter(writer: JsonWriter | undefined): ReturnType<typeof jsonRouter> {
    const { source, names, givenType } = this.options;
    const router = jsonRouter(source, names, givenType, writer);
    this.routers.set(writer, router);
    return router;
  }

  private addRoute(type: EventType): Route | undefined {
    const mapping = this.options.mappingOf(type);
    if (!mapping) return undefined;
    const program = new Program();
    const fields = fieldsRead(type.fields, mapping.rules);
    const slots = new Map(fields.map(({ name }) => [name, { value: property('event', name) }]));
    const route: Route = {
      read: eventReader(fields, type.fields, takesAvroSpellings(type)),
      addRows: program.build(
        `(event, meta) => {\n${emitRows(program, mapping, slots, this.options.batch)}\n}`,
      ),
    };
    this.routes.set(type, route);
    return route;
  }
}
