// Reads the ids in framings.
const MAX_CACHED_IDS = 10_000;
export const GUID_BYTES = 16;

export const int32At = (bytes: Uint8Array, at: number): number =>
  (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;

export function asGuid(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Spelling an id costs more than decoding a message, so the texts are cached by the id's last bytes. */
export function idSpeller(
  byteCount: number,
  spell: (id: Buffer) => string,
): (bytes: Uint8Array, at: number) => string {
  const known = new Map<number, { bytes: Buffer; text: string }>();
  return (bytes, at) => {
    const key = int32At(bytes, at + byteCount - 4) & 0x3fffffff;
    const cached = known.get(key);
    let same = 0;
    while (cached && same < byteCount && cached.bytes[same] === bytes[at + same]) same++;
    if (same === byteCount) return cached!.text;
    const copy = Buffer.from(bytes.subarray(at, at + byteCount));
    const text = spell(copy);
    if (known.size >= MAX_CACHED_IDS) known.clear();
    known.set(key, { bytes: copy, text });
    return text;
  };
}
