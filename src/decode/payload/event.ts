import type { EventType } from '../../model/plan.ts';
import type { Value } from '../../model/values.ts';
import type { CurrentMessage } from '../current-message.ts';
import type { OpenMessage, Writer } from '../format.ts';
import { JsonDocument, type JsonView } from '../json/document.ts';
import type { Envelope } from './envelope.ts';

const NO_BYTES = Buffer.alloc(0);

/** An event inside a message. Its body is its own, and its metadata is the message's. */
export class PayloadEvent implements OpenMessage {
  bytes: Buffer = NO_BYTES;
  start = 0;
  end = 0;
  /** Undefined if the envelope has no payload, and `absence` then says why. */
  writer: Writer | undefined = undefined;
  absence: 'null' | 'missing' | 'empty' = 'null';
  /** Undefined where the body has to tell. */
  type: EventType | undefined = undefined;
  isConverted = false;
  readonly envelope: Envelope;
  readonly #message: CurrentMessage;
  readonly #depth: number;
  #view: JsonView | undefined = undefined;

  /** `depth` counts the levels of nesting around the event. */
  constructor(message: CurrentMessage, envelope: Envelope, depth: number) {
    this.envelope = envelope;
    this.#message = message;
    this.#depth = depth;
  }

  /** Makes parsed JSON the body. */
  setView(view: JsonView): void {
    this.#view = view;
    this.isConverted = true;
  }

  document(): JsonView {
    return (this.#view ??= JsonDocument.of(this.bytes, this.start, this.end, this.#depth));
  }

  payload(): string {
    return this.writer?.asJson(this) ?? 'null';
  }

  message(): string {
    return this.#message.message();
  }

  topic(): string {
    return this.#message.topic();
  }

  partition(): number {
    return this.#message.partition();
  }

  offset(): bigint {
    return this.#message.offset();
  }

  timestamp(): bigint | null {
    return this.#message.timestamp();
  }

  key(): Value {
    return this.#message.key();
  }

  header(name: string): string | null {
    return this.#message.header(name);
  }
}
