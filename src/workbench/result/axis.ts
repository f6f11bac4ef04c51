// The scale and the ticks of a chart's x axis.
import type uPlot from 'uplot';
import { shortLabels } from './labels.ts';
import type { Series } from './series.ts';

const CHARACTER_PIXELS = 7.5;
const MAX_LABEL_PIXELS = 240;
const DAY_SECONDS = 86_400;
const DAY_STEPS = [1, 2, 3, 7, 15, 30, 60, 90, 180, 365, 730, 1825, 3650, 36_500].map(
  (days) => days * DAY_SECONDS,
);

export const WHOLE_STEPS = Array.from({ length: 19 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();

export function xScaleOf({ kind, labels, points }: Series): uPlot.Scale {
  if (kind === 'category') return { time: false, range: [-0.5, labels.length - 0.5] };
  const margin = { date: DAY_SECONDS, time: 3600, number: 1 }[kind];
  return {
    time: kind !== 'number',
    ...(points.length === 1 && { range: [points[0]! - margin, points[0]! + margin] }),
  };
}

export function xTicksOf({ kind, labels, points }: Series): uPlot.Axis {
  if (kind === 'date') return { incrs: DAY_STEPS, values: '{YYYY}-{MM}-{DD}', space: 90 };
  if (kind === 'time') return { space: 80 };
  if (kind === 'number') return { space: 80, ...(points.every(Number.isInteger) && { incrs: WHOLE_STEPS }) };
  const texts = shortLabels(labels);
  const pixels = CHARACTER_PIXELS * (2 + Math.max(...texts.map(({ length }) => length)));
  const fits = ({ width }: uPlot): boolean => pixels * texts.length < width - 90;
  return {
    splits: () => points,
    values: () => texts,
    rotate: (plot) => (fits(plot) ? 0 : 90),
    size: (plot) => (fits(plot) ? 32 : Math.min(pixels + 8, MAX_LABEL_PIXELS)),
  };
}
