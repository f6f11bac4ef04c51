import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { TIME_EXAMPLES } from '../../base/wording.ts';
import type { SavedQueryDescription } from '../../server/routes/queries.ts';
import type { ApiCall } from '../api.ts';
import { CopyLink, PageHeader, PendingPage } from '../controls.tsx';
import { useDraft } from '../drafts.ts';
import { useJson } from '../loading.ts';
import { ResultPanel, startsByItself, useResult, viewOf, type ResultView } from '../result/result.tsx';
import { linkTo, updateAddress, type PageRoute } from '../route.ts';

type Parameter = NonNullable<SavedQueryDescription['params']>[number];

function Input(props: { parameter: Parameter; value: string; onEdit: (text: string) => void }): VNode {
  const { parameter, value, onEdit } = props;
  const { name, type, required, description } = parameter;
  const fallback = required ? undefined : (parameter.default ?? 'NULL');
  const onInput = (event: Event): void => onEdit((event.target as HTMLInputElement).value);
  const shared = { name, value, required, onInput };
  return (
    <label class="field">
      <span>
        {name} <small>{type}</small>
      </span>
      {type.startsWith('BOOL') ? (
        <select {...shared}>
          <option value="">{fallback && `default: ${fallback}`}</option>
          {[...new Set(['true', 'false', value || 'true'])].map((text) => (
            <option>{text}</option>
          ))}
        </select>
      ) : type === 'DATE' && /^(\d{4}-\d\d-\d\d)?$/.test(value) ? (
        <input {...shared} type="date" />
      ) : (
        <input {...shared} placeholder={fallback ?? TIME_EXAMPLES[type]} spellcheck={false} />
      )}
      {description && <small>{description}</small>}
    </label>
  );
}

function Form({ saved, options }: { saved: SavedQueryDescription; options: PageRoute['options'] }): VNode {
  const { name, url: path, description, params = [], sql } = saved;
  // The server reads a link's names in any letter case, and refuses those that it does not know.
  const linked = Object.fromEntries(
    Object.entries(options)
      .filter(([key, text]) => text !== '' && !(key in viewOf(options)))
      .map(([key, text]) => [
        params.find((each) => each.name.toLowerCase() === key.toLowerCase())?.name ?? key,
        text,
      ]),
  );
  const linkOf = (parameters: Record<string, string>): string => linkTo('queries', name, parameters);
  const [values, setValues, adopt] = useDraft('form', linkOf(linked), () => linked);
  const callOf = (parameters: Record<string, string>): ApiCall => ({
    path,
    options: Object.fromEntries(Object.entries(parameters).sort()),
  });
  // An empty field leaves its parameter at the default.
  const given = Object.fromEntries(
    Object.entries(values).filter(([key, text]) => text && params.some((each) => each.name === key)),
  );
  const isComplete = params.every((each) => !each.required || linked[each.name]);
  const [call, setCall] = useState(isComplete && startsByItself(callOf(linked)) ? callOf(linked) : undefined);
  const [view, setView] = useState(viewOf(options));
  const loaded = useResult(call);

  function run(event: Event): void {
    event.preventDefault();
    updateAddress(linkTo('queries', name, { ...given, ...view }), true);
    adopt(linkOf(given));
    setCall(callOf(given));
  }
  function show(next: ResultView): void {
    updateAddress(linkTo('queries', name, { ...call?.options, ...next }));
    setView(next);
  }
  return (
    <div class="page fill">
      <PageHeader title={name} note={description}>
        <CopyLink
          prepare={() => (
            adopt(linkOf(given)),
            updateAddress(linkTo('queries', name, { ...given, ...view }))
          )}
        />
      </PageHeader>
      <div class="panel">
        <form class="parameters" onSubmit={run}>
          {params.map((parameter) => (
            <Input
              parameter={parameter}
              value={new Map(Object.entries(values)).get(parameter.name) ?? ''}
              onEdit={(text) => setValues({ ...values, [parameter.name]: text })}
            />
          ))}
          <button class="primary">Run</button>
        </form>
        <details class="source">
          <summary>SQL</summary>
          <pre>{sql}</pre>
        </details>
      </div>
      <ResultPanel
        name={name.replaceAll('/', '-')}
        current={callOf(given)}
        {...{ call, loaded, view }}
        onView={show}
      />
    </div>
  );
}

export function SavedQueryPage({ route: { name, options } }: { route: PageRoute }): VNode {
  const { value, error } = useJson<{ queries: SavedQueryDescription[] }>('/v1/queries');
  const saved = value?.queries.find((each) => each.name === name);
  if (saved?.params) return <Form saved={saved} options={options} />;
  const failure = error ?? (value && { message: saved?.error ?? `there is no saved query ${name}` });
  return <PendingPage title={name} error={failure} />;
}
