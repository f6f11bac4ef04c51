// Breaks a chart's lines where its rows leave a gap, so that no line shows activity where there was none.
import type { Series } from './series.ts';

const MINUTE_SECONDS = 60;
const DAY_SECONDS = 86_400;
/** Among points that come in no steps, a gap is this many times the usual distance. */
const GAP_FACTOR = 10;

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

const distancesOf = (places: number[]): number[] =>
  places.slice(1).map((place, index) => place - places[index]!);

/** Months differ in length, so times that all begin one are counted in months. */
function placesOf({ kind, points }: Series): number[] {
  const dates = points.map((point) => new Date(point * 1000));
  const isMonthly =
    kind !== 'number' &&
    points.every((point, index) => point % DAY_SECONDS === 0 && dates[index]!.getUTCDate() === 1);
  return isMonthly ? dates.map((date) => 12 * date.getUTCFullYear() + date.getUTCMonth()) : points;
}

/** The longest distance that is no gap. */
function longestStep({ kind, points }: Series, distances: number[]): number {
  // Times in whole minutes are periods, such as date_trunc gives, however few of them have rows.
  if (kind !== 'number' && points.every((point) => point % MINUTE_SECONDS === 0))
    return distances.reduce(commonDivisor);
  const sorted = distances.toSorted((a, b) => a - b);
  const least = sorted[0]!;
  const isStepped = least === sorted[(sorted.length - 1) >> 1] && sorted.every((each) => each % least === 0);
  return isStepped ? least : GAP_FACTOR * sorted[sorted.length >> 1]!;
}

export function withGaps(series: Series): Series {
  const { kind, points, lines } = series;
  if (kind === 'category' || points.length < 3) return series;
  const distances = distancesOf(placesOf(series));
  const longest = longestStep(series, distances);
  const gapAfter = (index: number): boolean => distances[index]! > longest;
  /** The first place that has no row. */
  const missingAfter = (index: number): number =>
    points[index]! + ((points[index + 1]! - points[index]!) * longest) / distances[index]!;
  return {
    ...series,
    points: points.flatMap((point, index) => (gapAfter(index) ? [point, missingAfter(index)] : [point])),
    lines: lines.map(({ name, values }) => ({
      name,
      values: values.flatMap((value, index) => (gapAfter(index) ? [value, null] : [value])),
    })),
  };
}
