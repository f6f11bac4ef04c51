import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { instantText, shortNumber } from '../text.ts';
import { useTheme } from '../theme.ts';
import { WHOLE_STEPS, xScaleOf, xTicksOf } from './axis.ts';
import type { Series } from './series.ts';

const LEGEND_MARGIN_PIXELS = 10;
const LEAST_LINES_HEIGHT = 220;
/** Upright labels take some of it. */
const LEAST_BARS_HEIGHT = 320;
/** Room for an upright label. A narrow screen scrolls. */
const LEAST_BAR_PIXELS = 18;
/** The share of a category's width that its bars fill. */
const BARS_SHARE = 0.72;

function barsOf(index: number, count: number): uPlot.Series.PathBuilder {
  const width = BARS_SHARE / count;
  const unit = 1 as uPlot.Series.BarsPathBuilderFacetUnit;
  return uPlot.paths.bars!({
    disp: {
      x0: { unit, values: ({ data }) => Array.from(data[0], (x) => x - BARS_SHARE / 2 + index * width) },
      size: { unit, values: () => [width * 0.94] },
    },
  });
}

function optionsOf(
  series: Series,
  colour: (name: string) => string,
): Omit<uPlot.Options, 'width' | 'height'> {
  const { kind, x, labels, lines, points } = series;
  const isWhole = lines.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0)));
  const isBars = kind === 'category';
  const rule = { stroke: colour('line'), width: 1 };
  const axis = {
    stroke: colour('muted'),
    font: '12px system-ui, sans-serif',
    grid: rule,
    ticks: { show: false },
  };
  const pointText = (point: number): string => {
    if (isBars) return labels[point]!;
    if (kind === 'number') return String(point);
    const instant = new Date(point * 1000).toISOString();
    return kind === 'date' ? instant.split('T')[0]! : instantText(instant);
  };
  return {
    padding: [16, 40, 0, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), 'Etc/UTC'),
    fmtDate: (pattern) =>
      uPlot.fmtDate(
        pattern
          .replace('{M}/{D}', '{MMM} {D}')
          .replace('/{YY}', ' {YYYY}')
          .replace(/\{h\}(:\{mm\})?(:\{ss\})?\{aa\}/, '{HH}:{mm}$2'),
      ),
    cursor: { y: false, drag: { x: !isBars, y: false }, ...(isBars && { points: { show: false } }) },
    scales: {
      x: xScaleOf(series),
      y: { range: (_plot, least, most) => uPlot.rangeNum(Math.min(0, least), Math.max(0, most), 0.1, true) },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        ...xTicksOf(series),
      },
      {
        ...axis,
        size: 60,
        ...(isWhole && { incrs: WHOLE_STEPS }),
        values: (_plot, ticks) => ticks.map((tick) => shortNumber.format(tick)),
      },
    ],
    series: [
      { label: x, value: (_plot, point: number | null) => (point === null ? '–' : pointText(point)) },
      ...lines.map(({ name, values }, index): uPlot.Series => {
        const stroke = colour(`series-${index}`);
        const value = (_plot: uPlot, each: number | null): string =>
          each?.toLocaleString('en-US', { maximumSignificantDigits: 10 }) ?? '–';
        const shape = isBars
          ? { fill: stroke, width: 0, paths: barsOf(index, lines.length), points: { show: false } }
          : {
              width: 2,
              points: { show: points.length <= 30 || values.includes(null), size: 5, fill: stroke },
            };
        return { label: name, stroke, value, ...shape };
      }),
    ],
  };
}

/** Bars for categories and lines for the rest. Times are in UTC. */
export function Chart({ series }: { series: Series }): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const theme = useTheme();
  useLayoutEffect(() => {
    const element = parent.current!;
    const style = getComputedStyle(element);
    const leastPixels = series.kind === 'category' ? LEAST_BARS_HEIGHT : LEAST_LINES_HEIGHT;
    const options = optionsOf(series, (name) => style.getPropertyValue(`--${name}`));
    const data: uPlot.AlignedData = [series.points, ...series.lines.map(({ values }) => values)];
    const plot = new uPlot({ ...options, width: element.clientWidth, height: leastPixels }, data, element);
    // Long names wrap the legend, and the chart grows by it. It is measured only here, since hovering adds values to it.
    function fit(): void {
      const width = Math.max(element.clientWidth, series.labels.length * LEAST_BAR_PIXELS);
      plot.root.style.width = `${width}px`;
      const legendPixels = element.querySelector('.u-legend')!.clientHeight + LEGEND_MARGIN_PIXELS;
      element.style.minHeight = `${leastPixels + legendPixels}px`;
      plot.setSize({ width, height: element.clientHeight - legendPixels });
    }
    fit();
    // An observer's own callback must not resize what it observes.
    let frame = 0;
    const observer = new ResizeObserver(() => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(fit);
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
      plot.destroy();
    };
  }, [series, theme]);
  const label = `A chart of ${series.lines.map(({ name }) => name).join(', ')} by ${series.x}`;
  return <div class="chart" role="img" aria-label={label} ref={parent} />;
}
