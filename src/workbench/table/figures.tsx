// The figures at the top of a table's page, and what needs attention.
import type { VNode } from 'preact';
import { counted, grouped } from '../../base/wording.ts';
import type { TableStatus } from '../../runtime/status/report.ts';
import { ErrorNote } from '../controls.tsx';
import { ageText, secondText, sizeText } from '../text.ts';
import type { DescribedTable, Overview } from './overview.ts';

type Figure = [label: string, value: string, note: string];

function lagOf(status: TableStatus | undefined): Figure {
  if (status?.runtime === 'flink') return ['Lag', '–', 'Flink loads this table'];
  if (!status) return ['Lag', '–', ''];
  if (status.lag === null)
    return ['Lag', '–', status.partitions.length > 0 ? 'needs --brokers' : 'no topic has been read'];
  return ['Lag', grouped(status.lag), `at ${grouped(Math.round(status.eventsPerSecond))} events/s`];
}

/** A table that has none of a kind does not show it. */
function historyOf({ events, otherRules }: DescribedTable): Figure[] {
  const counts: [string, number | undefined, string][] = [
    [
      'By earlier rules',
      otherRules?.messages,
      `${otherRules?.isExact ? '' : 'at most; '}eventfold rebuild maps them again`,
    ],
    ['Duplicates', events?.duplicates, 'messages kept out by UNIQUE'],
    ['Erased', events?.erased, 'messages'],
    ['Expired', events?.expired, 'messages older than RETAIN'],
    ['Removed', events?.removed, 'messages, by another tool'],
  ];
  return counts.flatMap(([label, count, note]): Figure[] => (count ? [[label, grouped(count), note]] : []));
}

export function Figures({ overview: { table, status: all, variants } }: { overview: Overview }): VNode {
  const status = all.value?.tables.find(({ name }) => name === table.name);
  const overTime = variants.value?.overTime;
  const age = (label: string, instant: string | null | undefined, isDate = false): Figure =>
    instant
      ? [label, ageText(instant), isDate ? instant.split('T')[0]! : secondText(instant)]
      : [label, '–', table.written ? '' : 'not written yet'];
  const figures: Figure[] = [
    ['Rows', grouped(table.rows), `${sizeText(table.sizeBytes)} in ${counted(table.files, 'file')}`],
    age('Last load', table.freshness.committedAt),
    age(
      `Newest ${overTime?.column.name ?? 'event'}`,
      overTime && new Date(overTime.newestMs).toISOString(),
      overTime?.column.type === 'DATE',
    ),
    lagOf(status),
    [
      'Open rejects',
      status ? grouped(status.openRejects) : '–',
      status?.runtime === 'eventfold' ? `of ${counted(status.events.total, 'event')}` : '',
    ],
    ...historyOf(table),
  ];
  const problems = [
    ...(status?.problems ?? []),
    ...(all.value?.unreadable.map(({ error }) => error) ?? []),
    ...(all.value?.warnings ?? []),
  ];
  return (
    <>
      <ErrorNote error={all.error} />
      {problems.map((message) => (
        <ErrorNote error={{ message }} />
      ))}
      {table.stoppedColumns.map(({ column, type, events, steps }) => (
        <ErrorNote
          error={{
            message: `${column} has stopped being filled: it is NULL in the last ${counted(events, 'event')} of ${type}`,
            help: steps.join('\n'),
          }}
        />
      ))}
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
    </>
  );
}
