import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { TypeLineage } from '../../authoring/explain/table-lineage.ts';
import { counted, grouped } from '../../base/wording.ts';
import type { Status, TableStatus } from '../../runtime/status/report.ts';
import type { TableDescription, ColumnDescription } from '../../server/table-description.ts';
import { ErrorNote, PageHeader, Panel } from '../controls.tsx';
import { useJson } from '../loading.ts';
import { linkTo } from '../route.ts';
import { sampleSql } from '../sql-text.ts';
import { Lineage } from '../table/lineage.tsx';
import { Rejects } from '../table/rejects.tsx';
import { Variants } from '../table/variants.tsx';
import { ageText, sizeText, instantText } from '../text.ts';

const REFRESH_MS = 10_000;

type DescribedTable = TableDescription & { lineage: TypeLineage[] | null };

export function TablePage({ name, isReader }: { name: string; isReader: boolean }): VNode {
  const path = `/v1/tables/${encodeURIComponent(name)}`;
  const [refreshCount, setRefreshCount] = useState(0);
  const { value: table, error, busy } = useJson<DescribedTable>(path, [refreshCount]);
  const status = useJson<Status>('/v1/status', [refreshCount]);
  useEffect(() => {
    if (busy || status.busy) return undefined;
    const timer = setInterval(() => document.hidden || setRefreshCount(refreshCount + 1), REFRESH_MS);
    return () => clearInterval(timer);
  }, [refreshCount, busy, status.busy]);

  const tableStatus = status.value?.tables.find((each) => each.name === table?.name);
  const note = [table?.comment, table?.owner && `Owned by ${table.owner}`].filter(Boolean).join(' · ');
  return (
    <div class="page">
      <PageHeader title={name} note={note}>
        <a class="button primary" href={linkTo('sql', '', { q: sampleSql(name) })}>
          Query it
        </a>
      </PageHeader>
      <ErrorNote error={error ?? (isReader ? undefined : status.error)} />
      {[
        ...(tableStatus?.problems ?? []),
        ...(status.value?.unreadable.map(({ error }) => error) ?? []),
        ...(status.value?.warnings ?? []),
      ].map((message) => (
        <ErrorNote error={{ message }} />
      ))}
      {!table && !error && (
        <p class="empty" role="status">
          Loading…
        </p>
      )}
      {table && (
        <>
          <Figures table={table} status={tableStatus} />
          {table.rows > 0 && <Variants table={table} />}
          {!table.rejectsOf && !isReader && <Lineage table={table} types={table.lineage} />}
          {table.written && !table.rejectsOf && !isReader && <Rejects table={table} />}
          <Columns table={table} />
        </>
      )}
    </div>
  );
}

function Columns({ table }: { table: TableDescription }): VNode {
  function rowsOf(
    { name, type, nullable, role, symbols, fields, comment }: ColumnDescription,
    depth: number,
  ): VNode[] {
    const when = role === 'block' ? table.blocks.find((block) => block.name === name)!.when : [];
    return [
      <tr>
        <th scope="row" style={{ paddingLeft: `${12 + 20 * depth}px` }}>
          {name}
        </th>
        <td class="muted">
          {role === 'block' || role === 'discriminator' ? role : fields ? 'STRUCT' : type}
          {!nullable && ' NOT NULL'}
        </td>
        <td class="prose">
          {symbols?.map((symbol) => (
            <span class="tag">{symbol}</span>
          ))}
          {when.map((each) => (
            <span class="tag">
              when {each.discriminator} = {each.symbols.join(' or ')}
            </span>
          ))}
          {comment}
        </td>
      </tr>,
      ...(fields ?? []).flatMap((field) => rowsOf(field, depth + 1)),
    ];
  }
  return (
    <Panel title="Columns">
      <div class="grid">
        <table>
          <tbody>{table.columns.flatMap((column) => rowsOf(column, 0))}</tbody>
        </table>
      </div>
    </Panel>
  );
}

type Figure = [label: string, value: string, note: string];

function lagOf(status: TableStatus | undefined): Figure {
  if (status?.runtime === 'flink') return ['Lag', '–', 'Flink loads this table'];
  if (!status) return ['Lag', '–', ''];
  if (status.lag === null)
    return ['Lag', '–', status.partitions.length > 0 ? 'needs --brokers' : 'no topic has been read'];
  return ['Lag', grouped(status.lag), `at ${grouped(Math.round(status.eventsPerSecond))} events/s`];
}

function Figures({ table, status }: { table: TableDescription; status?: TableStatus }): VNode {
  const { committedAt, newest } = table.freshness;
  const age = (label: string, instant: string | null): Figure =>
    instant
      ? [label, ageText(instant), `${instantText(instant).replace(/\.\d+$/, '')} UTC`]
      : [label, '–', table.written ? '' : 'not written yet'];
  const figures: Figure[] = [
    ['Rows', grouped(table.rows), `${sizeText(table.sizeBytes)} in ${counted(table.files, 'file')}`],
    age('Last load', committedAt),
    age('Newest event', newest),
    lagOf(status),
    [
      'Open rejects',
      status ? grouped(status.openRejects) : '–',
      status?.runtime === 'eventfold' ? `of ${counted(status.events.total, 'event')}` : '',
    ],
  ];
  return (
    <dl class="figures">
      {figures.map(([label, value, note]) => (
        <div class="panel">
          <dt>{label}</dt>
          <dd>
            {value}
            <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}
