import type { VNode } from 'preact';
import { grouped } from '../../base/wording.ts';
import type { RejectGroup, RejectSample, RejectsSummary } from '../../runtime/rejects/rejects.ts';
import { getJson } from '../api.ts';
import { ErrorNote, Panel } from '../controls.tsx';
import { linkTo } from '../route.ts';
import { sampleSql } from '../sql-text.ts';
import { ageText } from '../text.ts';
import { eventOfReject, placeOf, prettyJson } from '../playground/trial.ts';

export type Summary = RejectsSummary & { warnings: string[] };

export const getRejects = (table: string, signal: AbortSignal): Promise<Summary> =>
  getJson(`/v1/tables/${encodeURIComponent(table)}/rejects`, signal);

function Sample({
  table,
  group,
  sample,
}: {
  table: string;
  group: RejectGroup;
  sample: RejectSample;
}): VNode {
  const { message, key, value, headers } = sample;
  const event = eventOfReject(table, group, sample);
  const facts = [
    placeOf(sample),
    key && `key ${key.text}`,
    ...headers.map((header) => `${header.key}: ${header.value?.text ?? 'NULL'}`),
    value?.encoding === 'base64' && 'shown as base64',
    value?.truncated && 'cut short',
  ];
  return (
    <div class="sample">
      <div class="bar plain">
        <div>
          <p>{message}</p>
          <p class="muted">{facts.filter(Boolean).join(' · ')}</p>
        </div>
        <div class="actions">
          <a class="button" href={linkTo('playground', '', { ...event })}>
            Try in the playground
          </a>
        </div>
      </div>
      {value && <pre>{prettyJson(value.text)}</pre>}
    </div>
  );
}

export function Rejects({ table, value, error }: { table: string; value?: Summary; error?: Error }): VNode {
  const link = (
    <a class="button" href={linkTo('sql', '', { q: sampleSql(`${table}_rejects`) })}>
      Open as SQL
    </a>
  );
  return (
    <Panel title="Rejects" tools={link}>
      <ErrorNote error={error} />
      {value?.warnings.map((message) => (
        <ErrorNote error={{ message }} />
      ))}
      {value?.total === 0 && <p class="empty">No open rejects</p>}
      {value?.groups.map((group) => (
        <details class="reject" key={`${group.reason} ${group.type}`}>
          <summary>
            <span class="tag bad">{group.reason}</span>
            <b>{grouped(group.count)}</b>
            <span class="gist">{[group.type, group.samples[0]?.message].filter(Boolean).join(': ')}</span>
            <span class="muted">{ageText(group.lastAt)}</span>
          </summary>
          {group.samples.map((sample) => (
            <Sample table={table} group={group} sample={sample} />
          ))}
        </details>
      ))}
    </Panel>
  );
}
