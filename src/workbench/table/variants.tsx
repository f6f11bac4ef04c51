// Shows a table's rows by variant: their totals, and a chart over time.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted, grouped } from '../../base/wording.ts';
import { Choice, ErrorNote, Filter, Panel } from '../controls.tsx';
import { Chart } from '../result/chart.tsx';
import { seriesOf, type Series } from '../result/series.ts';
import { linkTo } from '../route.ts';
import { matches } from '../text.ts';
import type { Overview } from './overview.ts';
import { SPAN_SECONDS, timeColumnsOf, type VariantChoices, variantColumnsOf } from './variant-counts.ts';

/** A period that is missing from the result had no rows. A zero at each end of a gap makes the chart show that. */
function withZeros(series: Series, step: number): Series {
  const { points: seen } = series;
  const beside = seen.flatMap((point) => [point - step, point, point + step]);
  const points = [...new Set(beside)]
    .filter((point) => point >= seen[0]! && point <= seen.at(-1)!)
    .sort((a, b) => a - b);
  const indexOfPoint = new Map(seen.map((point, index) => [point, index]));
  const lines = series.lines.map(({ name, values }) => ({
    name,
    values: points.map((point) => values[indexOfPoint.get(point)!] ?? 0),
  }));
  return { ...series, points, lines };
}

interface Props {
  overview: Overview;
  choices: VariantChoices;
  onChoose: (choices: VariantChoices) => void;
}

export function Variants({ overview: { table, variants }, choices, onChoose }: Props): VNode {
  const { by, totals = [], overTime } = variants.value ?? {};
  const [only, setOnly] = useState('');
  const series = useMemo(
    () =>
      overTime &&
      withZeros(
        seriesOf(overTime.rows, { x: 'period', y: 'events', by: 'variant', only, addsUp: true }),
        overTime.stepSeconds,
      ),
    [overTime, only],
  );
  const times = timeColumnsOf(table).map(({ name }) => name);
  const time = overTime?.column.name;
  const notes = [
    ...(series?.notes ?? []),
    overTime?.futureRows && `Not drawn: ${counted(overTime.futureRows, 'row')} dated in the future.`,
    overTime?.untimedRows && `Not drawn: ${counted(overTime.untimedRows, 'row')} with no ${time}.`,
  ].filter(Boolean);
  const tools = (
    <>
      <Filter label="Variants" value={only} onEdit={setOnly} />
      <Choice
        label="By"
        value={choices.by ?? by ?? ''}
        choices={variantColumnsOf(table)}
        onChoose={(by) => onChoose({ ...choices, by })}
      />
      <Choice
        label="Time"
        value={choices.time ?? time ?? ''}
        choices={times}
        onChoose={(time) => onChoose({ ...choices, time })}
      />
      <Choice
        label="Over"
        value={choices.span}
        choices={Object.keys(SPAN_SECONDS)}
        onChoose={(span) => onChoose({ ...choices, span })}
      />
      {overTime && (
        <a class="button" href={linkTo('sql', '', { q: overTime.sql, _view: 'chart' })}>
          Open as SQL
        </a>
      )}
    </>
  );
  return (
    <Panel title={overTime ? `Rows per ${overTime.bucket}` : 'Rows'} tools={tools}>
      <ErrorNote error={variants.error} />
      {notes.length > 0 && <p class="bar plain muted">{notes.join(' ')}</p>}
      <div class="variants">
        <div class="grid totals" tabIndex={0} role="region" aria-label="Totals">
          <table>
            <thead>
              <tr>
                <th scope="col">{by}</th>
                <th scope="col" class="number">
                  All rows
                </th>
              </tr>
            </thead>
            <tbody>
              {totals
                .filter(({ variant }) => matches(variant, only))
                .map(({ variant, rows }) => (
                  <tr>
                    <td title={variant}>{variant}</td>
                    <td class="number">{grouped(rows)}</td>
                  </tr>
                ))}
            </tbody>
          </table>
        </div>
        {series?.lines.length ? <Chart series={series} /> : <p class="empty">No rows with such a time</p>}
      </div>
    </Panel>
  );
}
