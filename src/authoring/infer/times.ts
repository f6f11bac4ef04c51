// Recognises the fields that are times. A number is converted to a time only if something shows its unit.
import { parseTree } from 'jsonc-parser';
import { reachable } from '../../base/collections.ts';
import type { Field } from '../../model/types.ts';
import { memberOf, stringOf } from '../../schemas/json-tree.ts';
import { wordsOf } from './words.ts';

export type EpochUnit = 'seconds' | 'millis' | 'micros';

const TIME_WORD = /^(time|timestamp|tstamp|ts|dt|at|date|datetime|epoch|created|updated)$/;
const UNIT_WORDS: [EpochUnit, RegExp][] = [
  ['micros', /^(us|micros|microseconds?)$/],
  ['millis', /^(ms|millis|milliseconds?)$/],
  ['seconds', /^(s|secs?|seconds)$/],
];
const EPOCH = /\b(epoch|unix|1970|timestamp|utc)\b/i;

/** Names that mean the time of the event itself, the surest first. */
const EVENT_TIMES = [
  /^(event|occurred|occurrence)(time|timestamp|ts|at|on|date)/,
  /^(timestamp|time|ts|dt|datetime|date)(utc|ms|millis|us|micros)?$|^(derived|collector)(tstamp|timestamp)$/,
  /^(created|emitted|sent|recorded|logged|published|happened|received)(at|on|time|date)?(utc|ms|millis)?$/,
];

export const CONVERSIONS: Record<EpochUnit, (path: string) => string> = {
  seconds: (path) => `to_timestamp(${path})`,
  millis: (path) => `epoch_ms(${path})`,
  micros: (path) => `make_timestamp(${path})`,
};

const unitIn = (words: string[]): EpochUnit | undefined =>
  UNIT_WORDS.find(([, spelling]) => words.some((word) => spelling.test(word)))?.[0];

export function isNamedLikeTime(name: string): boolean {
  const words = wordsOf(name).filter((word) => word !== 'utc' && !unitIn([word]));
  return TIME_WORD.test(words.at(-1) ?? '') || /^time(stamp)? \w+ed$/.test(words.join(' '));
}

/** How surely the name is that of the time of an event itself: 0 for not at all. */
export function eventTimeRank(name: string): number {
  const index = EVENT_TIMES.findIndex((pattern) => pattern.test(wordsOf(name).join('')));
  return index < 0 ? 0 : EVENT_TIMES.length - index;
}

/** The unit that a field's name or description states. `responseTimeMs` has a unit too, but is not a point in time. */
export function statedUnit({ name, doc = '' }: Field): EpochUnit | undefined {
  if (!isNamedLikeTime(name)) return undefined;
  const words = wordsOf(name);
  const isPoint = EPOCH.test(`${words.join(' ')} ${doc}`) || words.includes('at') || eventTimeRank(name) > 2;
  // In prose, `us` and `s` are units only in brackets.
  const said = doc.toLowerCase().match(/\b(?:\p{L}{3,}|ms)\b|(?<=\()\p{L}+(?=\))/gu) ?? [];
  return isPoint ? (unitIn(words) ?? unitIn(said)) : undefined;
}

/** The only unit in which all of the range lies between the years 2001 and 2100. */
export function unitOfRange(min: number, max: number): EpochUnit | undefined {
  const perSecond = { seconds: 1, millis: 1e3, micros: 1e6 };
  return UNIT_WORDS.find(([unit]) => min >= 1e9 * perSecond[unit] && max <= 4.1e9 * perSecond[unit])?.[0];
}

/** Finds each logicalType that is on a field and not on its type. Avro ignores it, but it shows the intended unit. */
export function misplacedUnits(avroSchema: string): Map<string, EpochUnit> {
  const units = new Map<string, EpochUnit>();
  const root = parseTree(avroSchema);
  for (const node of reachable(root ? [root] : [], ({ children = [] }) => children)) {
    const [name, logical] = ['name', 'logicalType'].map((key) => stringOf(memberOf(node, key)));
    const unit = /^timestamp-(millis|micros)$/.exec(logical ?? '')?.[1];
    if (name && unit) units.set(name, unit as EpochUnit);
  }
  return units;
}
