// The playground's panel for editing the event.
import type { VNode } from 'preact';
import type { TableDescription } from '../../server/table-description.ts';
import type { Example } from '../../server/tasks/examples.ts';
import { Choice, Panel } from '../controls.tsx';
import { Editor } from '../editor/editor.tsx';
import { JSON_LANGUAGE } from '../editor/languages.ts';
import { useLoaded } from '../loading.ts';
import { getRejects } from '../table/rejects.tsx';
import { eventOfReject, NO_EVENT, placeOf, type EventFields } from './trial.ts';

interface Props {
  event: EventFields;
  examples: Example[];
  tables: TableDescription[];
  sources: { name: string; types: string[] }[];
  onEdit: (event: EventFields) => void;
}

interface StartingPoint {
  label: string;
  event: EventFields;
}

async function rejectsOf(table: string, signal: AbortSignal): Promise<StartingPoint[]> {
  const { groups } = await getRejects(table, signal);
  return groups.flatMap((group) =>
    group.samples.map((sample) => ({
      label: `Reject: ${group.reason} at ${placeOf(sample)}`,
      event: eventOfReject(table, group, sample),
    })),
  );
}

export function EventPanel({ event, examples, tables, sources, onEdit }: Props): VNode {
  const rejecting = tables.flatMap(({ rejectsOf, rows }) => (rejectsOf && rows > 0 ? [rejectsOf] : []));
  const rejects = useLoaded(
    (signal) => Promise.all(rejecting.map((table) => rejectsOf(table, signal))),
    [rejecting.join()],
  );
  const starts: StartingPoint[] = [
    ...(rejects.value?.flat() ?? []),
    ...examples.map((example) => ({ label: `Example: ${example.type}`, event: { ...NO_EVENT, ...example } })),
  ];
  const edit = (change: Partial<EventFields>): void => onEdit({ ...event, ...change, reject: '' });
  const field = (label: string, name: 'topic' | 'key'): VNode => (
    <label class="field">
      <span>{label}</span>
      <input value={event[name]} onInput={({ currentTarget }) => edit({ [name]: currentTarget.value })} />
    </label>
  );
  const types = (sources.find(({ name }) => name === event.source) ?? sources[0])?.types ?? [];
  const choices = starts.map(({ label }, index): [string, string] => [String(index), label]);
  const tools = (
    <Choice
      label="Start from"
      value=""
      choices={[['', 'a reject or an example…'], ...choices]}
      onChoose={(index) => index && onEdit({ ...starts[Number(index)]!.event })}
    />
  );
  return (
    <Panel title="Event" tools={tools}>
      <div class="bar plain">
        {sources.length > 1 && (
          <Choice
            label="Source"
            value={event.source}
            choices={[['', 'choose one…'], ...sources.map(({ name }) => name)]}
            onChoose={(source) => edit({ source, type: '' })}
          />
        )}
        <Choice
          label="Type"
          value={event.type}
          choices={[['', 'as the message says'], ...new Set([...types, event.type].filter(Boolean))]}
          onChoose={(type) => edit({ type })}
        />
      </div>
      {event.reject && (
        <p class="bar plain muted">
          The stored reject is tried whole, as replay reads it. An edit here makes it a pasted event.
        </p>
      )}
      <Editor
        label="Event"
        text={event.value}
        language={JSON_LANGUAGE}
        // A message that replaces an example must not keep that example's type.
        onEdit={(value, isNew) => edit({ value, ...(isNew && { type: '' }) })}
      />
      <details class="source">
        <summary>Topic, key and headers</summary>
        <div class="parameters">
          {field('Topic', 'topic')}
          {field('Key', 'key')}
          <label class="field">
            <span>Key is written as</span>
            <select
              value={event.keyEncoding}
              onChange={({ currentTarget }) => edit({ keyEncoding: currentTarget.value })}
            >
              <option value="json">JSON</option>
              <option>text</option>
              <option>base64</option>
            </select>
          </label>
          <label class="field">
            <span>Headers</span>
            <textarea
              rows={2}
              placeholder="name: value"
              value={event.headers}
              onInput={({ currentTarget }) => edit({ headers: currentTarget.value })}
            />
          </label>
        </div>
      </details>
    </Panel>
  );
}
