import type { Header, MessageCursor } from '../message.ts';
import type { RecordBlock } from './json-lines.ts';

/** A file's records as messages, which have no key, headers or timestamp. */
export class BlockCursor implements MessageCursor {
  offset: number;
  readonly timestampMs = -1;
  readonly bytes: Buffer;
  valueStart = 0;
  valueEnd = 0;
  readonly headerCount = 0;
  private readonly bounds: number[];
  private at = 0;

  constructor({ bytes, bounds, first }: RecordBlock) {
    this.offset = first - 1;
    this.bytes = bytes;
    this.bounds = bounds;
  }

  next(): boolean {
    if (this.at === this.bounds.length) return false;
    this.valueStart = this.bounds[this.at++]!;
    this.valueEnd = this.bounds[this.at++]!;
    this.offset++;
    return true;
  }

  key(): null {
    return null;
  }

  headers(): Header[] {
    return [];
  }
}
