import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharesOf } from '../../src/runtime/sources/kafka/group/assignor.ts';

const member = (topics, held = [], tables = 't') => ({ tables, topics, held: [...held] });
const namesOf = (share) =>
  [...share].flatMap(([topic, partitions]) => partitions.map((each) => `${topic}${each}`));

test('every partition goes to one member, evenly, and a newcomer moves only what it takes', () => {
  const counts = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(counts, fc.integer({ min: 1, max: 8 }), (partitions, size) => {
    const topics = partitions.map((count, index) => ['abcd'[index], count]);
    const before = sharesOf(Array.from({ length: size }, () => member(topics)));
    const after = sharesOf([...before.map((share) => member(topics, share)), member(topics)]).map(namesOf);
    const all = topics.flatMap(([topic, length]) => Array.from({ length }, (_, each) => `${topic}${each}`));
    expect(after.flat().sort()).toEqual(all.sort());
    const sizes = after.map(({ length }) => length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThan(2);
    for (const [index, share] of before.entries())
      expect(namesOf(share)).toEqual(expect.arrayContaining(after[index]));
  });
  fc.assert(property, { seed: Number(process.env.EVENTFOLD_TEST_SEED ?? 1), numRuns: 300 });
});

test('a partition goes only to a member that has found it', () => {
  const shares = sharesOf([
    member([['a', 2]]),
    member([
      ['a', 3],
      ['b', 1],
    ]),
    member([]),
  ]);
  expect(shares.map(namesOf)).toEqual([['a0', 'a1'], ['a2', 'b0'], []]);
});

test('members that write other tables each get every partition', () => {
  expect(sharesOf([member([['a', 2]]), member([['a', 2]], [], 'u')]).map(namesOf)).toEqual([
    ['a0', 'a1'],
    ['a0', 'a1'],
  ]);
});
