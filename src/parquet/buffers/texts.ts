// Text and bytes are held as 32-bit words, the last one padded with zeros, so that they are copied, hashed and
// compared a word at a time. A slot has four words: the length, and then either the text if it is short, or its first
// word and its offset in the column's heap.
import { wordsFor } from '../../base/words.ts';

export const INLINE_BYTES = 12;
/** Up to this length, a loop is faster than a call into native code. */
export const SHORT_COPY_BYTES = 128;
const KEPT_WORDS = 2 ** 14;

/** Holds the texts that are too long for their slots. */
export class TextHeap {
  words = new Int32Array(0);
  bytes = new Uint8Array(0);
  view = new DataView(this.words.buffer);
  #size = 0;

  /** Reserves room for a text, and returns the index of its first word. */
  allocate(byteCount: number): number {
    const at = this.#size;
    this.#size += wordsFor(byteCount);
    if (this.#size > this.words.length) this.#resize(Math.max(1024, 2 * this.#size), at);
    return at;
  }

  clear(): void {
    if (this.words.length > KEPT_WORDS + 4 * this.#size) this.#resize(0, 0);
    this.#size = 0;
  }

  #resize(wordCount: number, keptWords: number): void {
    const words = new Int32Array(wordCount);
    words.set(this.words.subarray(0, keptWords));
    this.words = words;
    this.bytes = new Uint8Array(words.buffer);
    this.view = new DataView(words.buffer);
  }
}
