import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ErrorNote, PageHeader } from '../controls.tsx';
import { useDraft } from '../drafts.ts';
import { type Loaded, useLoaded, useRefresh } from '../loading.ts';
import { linkTo } from '../route.ts';
import { sampleSql } from '../sql-text.ts';
import { Columns } from '../table/columns.tsx';
import { Figures } from '../table/figures.tsx';
import { Lineage } from '../table/lineage.tsx';
import { type Overview, readOverview } from '../table/overview.ts';
import { Rejects } from '../table/rejects.tsx';
import type { VariantChoices } from '../table/variant-counts.ts';
import { Variants } from '../table/variants.tsx';
import { secondText } from '../text.ts';

function stateOf({ last, busy, error, isCancelled }: Loaded<Overview>): string {
  if (!last) return busy ? 'Loading…' : '';
  const { committedAt } = last.table.freshness;
  const asOf = committedAt ? `As of the load at ${secondText(committedAt)}.` : '';
  if (error ?? isCancelled) return `${asOf} It has not been refreshed.`;
  return last.isMixed ? `${asOf} The chart and the rejects may be of a later commit.` : asOf;
}

export function TablePage({ name, isReader }: { name: string; isReader: boolean }): VNode {
  const [round, setRound] = useState(0);
  const [choices, setChoices] = useDraft<VariantChoices>('table', name, () => ({ span: 'Last week' }));
  const loaded: Loaded<Overview> = useLoaded(
    (signal) => readOverview(name, choices, isReader, loaded.last, signal),
    [round, choices, isReader],
  );
  const { last: overview, busy, isCancelled = false } = loaded;
  const refresh = (): void => setRound((each) => each + 1);
  useRefresh(refresh, busy || isCancelled);

  const table = overview?.table;
  const showsMappings = !table?.rejectsOf && !isReader;
  const note = [table?.comment, table?.owner && `Owned by ${table.owner}`].filter(Boolean).join(' · ');
  return (
    <div class="page" aria-busy={overview ? overview.choices !== choices : busy}>
      <PageHeader title={name} note={note}>
        <button onClick={busy ? loaded.cancel : refresh}>{busy ? 'Stop' : 'Refresh'}</button>
        <a class="button primary" href={linkTo('sql', '', { q: sampleSql(name) })}>
          Query it
        </a>
      </PageHeader>
      <p class="muted" role="status">
        {stateOf(loaded)}
      </p>
      <ErrorNote error={loaded.error} />
      {overview && table && (
        <>
          <Figures overview={overview} />
          {table.rows > 0 && <Variants {...{ overview, choices }} onChoose={setChoices} />}
          {showsMappings && <Lineage table={table} types={table.lineage} />}
          {showsMappings && table.written && <Rejects table={table.name} {...overview.rejects} />}
          <Columns table={table} />
        </>
      )}
    </div>
  );
}
