// Splits names into words, whatever their style, and builds new names from words.

const WORD = /\p{Lu}+(?![\p{Ll}\p{M}])\p{N}*|\p{Lu}?[\p{Ll}\p{Lt}\p{Lo}\p{Lm}\p{M}]+\p{N}*|\p{N}+/gu;

export type NameStyle = 'camel' | 'snake';

/** The words of a name, in lower case. */
export function wordsOf(name: string): string[] {
  return (name.match(WORD) ?? []).map((word) => word.toLowerCase());
}

/** A key that is the same for `driver_id`, `driverId` and `DRIVER-ID`. */
export function folded(name: string): string {
  return wordsOf(name).join('') || name;
}

const capitalised = (word: string): string => word.replace(/^./u, (letter) => letter.toUpperCase());

export function pascalCase(words: string[]): string {
  return words.map(capitalised).join('');
}

export function inStyle(words: string[], style: NameStyle): string {
  return style === 'snake' ? words.join('_') : (words[0] ?? '') + pascalCase(words.slice(1));
}

/** The style of most of the names that show one. */
export function styleOf(names: string[]): NameStyle {
  const count = (mark: RegExp): number => names.filter((name) => mark.test(name)).length;
  return count(/\p{L}_\p{L}/u) > count(/\p{Ll}\p{Lu}/u) ? 'snake' : 'camel';
}

export const isVersion = (word: string): boolean => /^v?\d+$/.test(word);

/** How strongly a field's name suggests that it holds an event's type, from 0 to 3. */
export function typeNameRank(name: string): number {
  if (name === '$schema') return 3;
  const words = wordsOf(name);
  const whole = words.join('');
  if (/^(event(type|name|kind)|(detail|ce|message|msg|record)type|typeid)$/.test(whole)) return 3;
  if (/^(type|event|kind)$/.test(whole)) return 2;
  return Number(/^(type|kind|action|op|operation|verb|subtype)$/.test(words.at(-1) ?? ''));
}

/** The items that all the lists begin with. */
export function commonStart<T>([first = [], ...others]: T[][]): T[] {
  const end = first.findIndex((item, i) => others.some((list) => list[i] !== item));
  return end < 0 ? first : first.slice(0, end);
}

/** Splits off the words that all labels begin or end with, leaving each label at least one. */
export function trimmed(labels: string[][]): { before: string[]; after: string[]; rest: string[][] } {
  const before = commonStart(labels.map((words) => words.slice(0, -1)));
  const after = commonStart(labels.map((words) => words.slice(before.length + 1).reverse())).reverse();
  return {
    before,
    after,
    rest: labels.map((words) => words.slice(before.length, words.length - after.length)),
  };
}

/** Hands out names that differ in more than letter case. */
export class Namer {
  readonly #taken: Set<string>;

  constructor(taken: Iterable<string> = []) {
    this.#taken = new Set([...taken].map((name) => name.toLowerCase()));
  }

  /** Takes the first candidate that is free, or else the last with a number added. */
  take(...candidates: string[]): string {
    const isFree = (name: string): boolean => !this.#taken.has(name.toLowerCase());
    let name = candidates.find(isFree) ?? candidates.at(-1)!;
    for (let number = 2; !isFree(name); number++) name = `${candidates.at(-1)!}_${number}`;
    this.#taken.add(name.toLowerCase());
    return name;
  }
}

/** The most frequent item. A tie goes to the first. */
export function commonest<T>(items: T[]): T {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].reduce((best, each) => (each[1] > best[1] ? each : best))[0];
}
