// The panel that shows a query's result as a grid or a chart, and downloads it.
import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { counted } from '../../base/wording.ts';
import { download, getRows, type ApiCall } from '../api.ts';
import { Choice, ErrorNote, Filter, Warning } from '../controls.tsx';
import { readDraft, writeDraft } from '../drafts.ts';
import { useLoaded, type Loaded } from '../loading.ts';
import { Chart } from './chart.tsx';
import { withGaps } from './gaps.ts';
import { Grid } from './grid.tsx';
import { axesOf, seriesOf } from './series.ts';
import { isNumeric, type Result } from './values.ts';

const MAX_ROWS = 10_000;
const FORMATS = { csv: 'CSV', ndjson: 'NDJSON', parquet: 'Parquet' };

/** How a result is shown, as options of a link. The underscores keep them apart from a saved query's parameters. */
export type ResultView = Partial<Record<'_view' | '_x' | '_y' | '_by' | '_only' | '_sum', string>>;

export function viewOf({ _view, _x, _y, _by, _only, _sum }: Record<string, string>): ResultView {
  return { _view, _x, _y, _by, _only, _sum };
}

/** Whether the query of a link runs as the page opens. One that was cancelled does not, even after Back. */
export const startsByItself = (call: ApiCall): boolean => !readDraft('cancelled', JSON.stringify(call));

export function useResult(call: ApiCall | undefined): Loaded<Result> {
  useEffect(() => call && writeDraft('cancelled', JSON.stringify(call), undefined), [call]);
  const limited = call && { ...call, options: { ...call.options, _limit: String(MAX_ROWS) } };
  return useLoaded(limited && ((signal) => getRows<Result>(limited, signal)), [call]);
}

interface Props {
  name: string;
  call: ApiCall | undefined;
  /** What the page would run now. */
  current: ApiCall;
  loaded: Loaded<Result>;
  view: ResultView;
  onView: (view: ResultView) => void;
}

function ResultChart({ result, view, onView }: { result: Result } & Pick<Props, 'view' | 'onView'>): VNode {
  const axes = axesOf(result, {
    x: view._x,
    y: view._y,
    by: view._by,
    only: view._only,
    addsUp: view._sum === 'true',
  });
  const series = useMemo(() => axes && withGaps(seriesOf(result, axes)), [result, JSON.stringify(axes)]);
  if (!axes || !series)
    return <p class="empty">A chart needs a column of numbers, and another to draw it against.</p>;
  const names = result.columns.map(({ name }) => name);
  const numbers = result.columns
    .filter((column) => isNumeric(column) && column.name !== axes.x)
    .map(({ name }) => name);
  return (
    <>
      <div class="bar plain">
        <Choice label="X" value={axes.x} choices={names} onChoose={(_x) => onView({ ...view, _x })} />
        <Choice label="Y" value={axes.y} choices={numbers} onChoose={(_y) => onView({ ...view, _y })} />
        <Choice
          label="Series"
          value={axes.by}
          choices={[['', 'one'], ...names]}
          onChoose={(_by) => onView({ ...view, _by })}
        />
        <Filter label="Series" value={view._only ?? ''} onEdit={(_only) => onView({ ...view, _only })} />
        <label class="choice">
          <input
            type="checkbox"
            checked={axes.addsUp}
            onChange={({ currentTarget }) => onView({ ...view, _sum: String(currentTarget.checked) })}
          />
          Add up
        </label>
        <span class="muted">{series.notes.join(' ')}</span>
      </div>
      {result.truncated && (
        <Warning>
          This chart is partial: it has only the first {counted(result.rows.length, 'row')}. Use GROUP BY to
          chart them all.
        </Warning>
      )}
      {series.lines.length > 0 ? (
        <Chart series={series} />
      ) : (
        <p class="empty">
          {series.hasRepeats
            ? `Several rows have the same ${axes.x}. Group them in the SQL, or choose Add up if they are counts or amounts.`
            : 'Nothing to draw'}
        </p>
      )}
    </>
  );
}

/** The result of EXPLAIN is a drawing of many lines, which no cell can show. */
function ResultRows({ result }: { result: Result }): VNode {
  const plan = result.rows.length === 1 && result.rows[0]!.explain_value;
  if (typeof plan !== 'string') return <Grid key={result} {...result} />;
  return (
    <pre class="plan" tabIndex={0}>
      {plan}
    </pre>
  );
}

export function ResultPanel({ name, call, current, loaded, view, onView }: Props): VNode {
  const { value: result, error, busy, isCancelled } = loaded;
  const [wanted, setWanted] = useState<{ call: ApiCall; format: string }>();
  const saving = useLoaded(
    wanted &&
      ((signal) =>
        download(
          { ...wanted.call, options: { ...wanted.call.options, _format: wanted.format } },
          `${name}.${wanted.format}`,
          signal,
        )),
    [wanted],
  );
  function cancel(): void {
    writeDraft('cancelled', JSON.stringify(call), true);
    loaded.cancel();
  }
  const isStale = result !== undefined && !busy && JSON.stringify(call) !== JSON.stringify(current);
  const isChart = view._view === 'chart';
  const summary =
    result &&
    `${result.truncated ? 'The first ' : ''}${counted(result.rows.length, 'row')} in ${Math.round(Number(result.elapsedMs.value))} ms`;
  return (
    <section class={`panel result ${isStale ? 'stale' : ''}`} aria-label="Result" aria-busy={busy}>
      <header class="bar">
        <div class="segments">
          <button aria-pressed={!isChart} onClick={() => onView({ ...view, _view: undefined })}>
            Table
          </button>
          <button aria-pressed={isChart} onClick={() => onView({ ...view, _view: 'chart' })}>
            Chart
          </button>
        </div>
        <span class="muted" role="status">
          {busy ? 'Running…' : isCancelled ? 'Cancelled' : summary}
          {isStale && ', from before your edits'}
        </span>
        {busy && <button onClick={cancel}>Cancel</button>}
        <div class="actions">
          <span class="muted">{saving.busy ? 'Downloading…' : 'Download'}</span>
          {saving.busy && <button onClick={saving.cancel}>Stop the download</button>}
          {Object.entries(FORMATS).map(([format, label]) => (
            <button
              disabled={!result || busy || saving.busy}
              onClick={() => setWanted({ call: current, format })}
            >
              {label}
            </button>
          ))}
        </div>
      </header>
      <ErrorNote error={error} />
      <ErrorNote error={saving.error} />
      {result && (isChart ? <ResultChart {...{ result, view, onView }} /> : <ResultRows result={result} />)}
      {!result && !error && !busy && <p class="empty">Run the query to see its rows here.</p>}
    </section>
  );
}
