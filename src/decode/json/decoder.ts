// Decodes JSON in two ways: by the scanner in scan/, which is fast and takes the usual messages, and by JSON.parse,
// which takes the rest and defines the result.
import { property } from '../../compiler/emit/javascript.ts';
import { Program } from '../../compiler/emit/program.ts';
import type { MessageMeta } from '../../model/adapter.ts';
import type { EventType } from '../../model/plan.ts';
import { fieldsRead } from '../../model/reads.ts';
import type { Struct } from '../../model/values.ts';
import type { JsonWriter } from '../../schemas/json-schema/writer.ts';
import { NO_NEW_FIELDS, type BodyDecoder, type DecoderContext, type OpenMessage } from '../format.ts';
import { emitRows } from '../row-code.ts';
import { connectRespeller } from './connect.ts';
import { eventSpelling } from './dialects.ts';
import type { JsonObject } from './document.ts';
import { eventReader } from './event-reader.ts';
import { jsonNewFields, knownFields } from './new-fields.ts';
import { jsonRouter } from './routing.ts';
import { JsonFastPath } from './scan/fast-path.ts';
import type { JsonReader } from './spelling.ts';

/** Takes one type's events from parsed JSON into the batch. */
interface ParsedDecoder {
  respell: ReturnType<typeof connectRespeller>;
  read: JsonReader<Struct>;
  newFields: (body: JsonObject) => readonly string[];
  addRows: (event: Struct, meta: MessageMeta) => void;
}

export class JsonDecoder implements BodyDecoder {
  type: EventType | undefined;
  newFields = NO_NEW_FIELDS;
  readonly #context: DecoderContext;
  readonly #router: ReturnType<typeof jsonRouter>;
  readonly #fastPath: JsonFastPath;
  readonly #decoders = new Map<EventType, ParsedDecoder>();

  /** `schema` is the one that the messages' framing names. */
  constructor(context: DecoderContext, schema: JsonWriter | undefined) {
    this.#context = context;
    this.#router = jsonRouter(context.source, context.names, context.givenType, schema);
    this.#fastPath = new JsonFastPath(context, schema);
  }

  decode(message: OpenMessage): void {
    this.type = undefined;
    this.newFields = NO_NEW_FIELDS;
    const scanned = this.#fastPath.routeOf(message);
    this.type = scanned?.type;
    const newFields = scanned?.newFields();
    if (newFields) this.newFields = newFields;
    if (!newFields || scanned!.decode(message) === false) this.#parseAndDecode(message);
  }

  #parseAndDecode(message: OpenMessage): void {
    let decoder: ParsedDecoder | undefined;
    const document = message.document();
    const event = document.read((json) => {
      const { type, body } = this.#router(json, message);
      this.type = type;
      this.#fastPath.learn(json as JsonObject, { type, body });
      decoder = this.#decoders.get(type) ?? this.#addDecoder(type);
      this.newFields = decoder?.newFields(body) ?? NO_NEW_FIELDS;
      return decoder?.read(decoder.respell(body, body === json ? document.connectSchema : undefined));
    });
    if (decoder && event) decoder.addRows(event, message);
  }

  /** Undefined for a type that the table never names. */
  #addDecoder(type: EventType): ParsedDecoder | undefined {
    const { source, mappingOf, batch } = this.#context;
    const mapping = mappingOf(type);
    if (!mapping) return undefined;
    const program = new Program();
    const fields = fieldsRead(type.fields, mapping.rules);
    const slots = new Map(fields.map(({ name }) => [name, { value: property('event', name) }]));
    const decoder: ParsedDecoder = {
      respell: connectRespeller(fields),
      read: eventReader(fields, type),
      newFields: jsonNewFields(knownFields(source, type), eventSpelling(type)),
      addRows: program.build(`(event, meta) => {\n${emitRows(program, mapping, slots, batch)}\n}`),
    };
    this.#decoders.set(type, decoder);
    return decoder;
  }
}
