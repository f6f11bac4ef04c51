// A message's signature is everything in it that decides its type. Messages with the same signature have the same type,
// so only the first has to be parsed and routed.
import { mix } from '../../../base/words.ts';
import type { JsonShape } from '../../../model/json-shape.ts';
import type { Field } from '../../../model/types.ts';
import { DECIDES, KIND, type ObjectMembers } from './members.ts';
import type { JsonScanner } from './scanner.ts';

const MAX_SIGNATURES = 10_000;
const MAX_SIGNATURE_LENGTH = 512;

/** Marks the paths that a TYPE BY reads as deciding the type. */
export function decideByFields(parent: ObjectMembers, fields: Field[]): void {
  for (const { name, type } of fields) {
    const member = parent.need(name);
    member.decides = DECIDES.value;
    if (type.kind === 'struct') decideByFields(member.inner(), type.fields);
  }
}

/** Marks everything that chooseBranch looks at as deciding the type. */
export function decideByShape(parent: ObjectMembers, { members }: JsonShape): void {
  parent.decides = true;
  for (const [name, shape] of members) {
    const member = parent.need(name);
    if (shape.values) member.decides = DECIDES.value;
    if (shape.members.length > 0 || shape.required.length > 0 || shape.closed)
      decideByShape(member.inner(), shape);
  }
}

export class Signatures<T> {
  readonly #known = new Map<number, { signature: Int32Array; value: T }>();
  readonly #current = new Int32Array(MAX_SIGNATURE_LENGTH);
  /** The length of the current message's signature, or -1 if that is too long. */
  #length = -1;
  #hash = 0;

  /** What was remembered for a message like the one that was just scanned. `outside` is what else decides its type. */
  find({ deciding, decidingCount, bytes, view }: JsonScanner, outside: number): T | undefined {
    const current = this.#current;
    let length = 0;
    current[length++] = outside;
    this.#length = -1;
    for (let i = 0; i < decidingCount; i++) {
      const { id, kind, start, end, number, decides } = deciding[i]!;
      // JSON Schema takes 1.0 and 1e2 for integers.
      const isInteger =
        kind === KIND.fraction
          ? Number.isInteger(number)
          : kind === KIND.number && Number.isInteger(Number(bytes.toString('latin1', start, end)));
      const stop = decides === DECIDES.value && kind < KIND.array ? end : start;
      if (length + 6 + ((stop - start) >> 2) > MAX_SIGNATURE_LENGTH) return undefined;
      current[length++] = id;
      current[length++] = isInteger ? KIND.whole : kind;
      current[length++] = stop - start;
      let at = start;
      for (; at + 4 <= stop; at += 4) current[length++] = view.getInt32(at, true);
      for (; at < stop; at++) current[length++] = bytes[at]!;
    }
    let hash = 0;
    for (let i = 0; i < length; i++) hash = mix(hash, current[i]!);
    this.#length = length;
    this.#hash = hash >> 2;
    const entry = this.#known.get(this.#hash);
    if (entry?.signature.length !== length) return undefined;
    for (let i = 0; i < length; i++) if (entry.signature[i] !== current[i]) return undefined;
    return entry.value;
  }

  /** Stores a value under the signature that `find` last had no answer for. */
  remember(value: () => T): void {
    if (this.#length < 0 || this.#known.size >= MAX_SIGNATURES) return;
    this.#known.set(this.#hash, { signature: this.#current.slice(0, this.#length), value: value() });
  }
}
