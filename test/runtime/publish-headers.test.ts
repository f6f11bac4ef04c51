import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeaderEncoder } from '../../src/runtime/publish/headers.ts';

test('headers that are made from the last are those that are made anew', () => {
  const stream = { id: 'a', name: 'événements', partition: 12 };
  const near = (edges) => fc.tuple(fc.constantFrom(...edges), fc.nat(12)).map(([edge, more]) => edge + more);
  const origin = fc.tuple(near([0, 94, 994, 1094, 9994, 2 ** 31 - 6, 2 ** 52]), near([0, 94, 994]));
  fc.assert(
    fc.property(fc.array(origin, { minLength: 30 }), (origins) => {
      const encoder = new HeaderEncoder('t@1', stream);
      for (const [offset, index] of origins)
        expect(String(encoder.encode(offset, index))).toBe(
          String(new HeaderEncoder('t@1', stream).encode(offset, index)),
        );
    }),
    { seed: 1 },
  );
});
