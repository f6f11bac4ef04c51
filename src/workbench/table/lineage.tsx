import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Feed, TypeLineage } from '../../authoring/explain/table-lineage.ts';
import type { TableDescription } from '../../server/table-description.ts';
import { Filter, Panel } from '../controls.tsx';
import { matches } from '../text.ts';

const KINDS: Feed['kind'][] = ['copied', 'computed', 'constant'];

function feedsOf({ rules }: TypeLineage, column: string): Feed[] {
  return rules.flatMap(({ feeds }) =>
    feeds.filter((feed) => feed.column === column || feed.column.startsWith(`${column}.`)),
  );
}

function mark(feeds: Feed[]): VNode {
  const title = feeds.map(({ column, expression }) => `${column} = ${expression}`).join('\n');
  const kinds = KINDS.filter((kind) => feeds.some((feed) => feed.kind === kind));
  const constants = new Set(feeds.map(({ expression }) => expression));
  const isSymbol = kinds.join() === 'constant' && constants.size === 1;
  return (
    <td title={title}>
      {isSymbol ? (
        <span class="tag">{feeds[0]!.expression}</span>
      ) : (
        kinds.map((kind) => <i class={`dot ${kind}`} role="img" aria-label={kind} />)
      )}
    </td>
  );
}

function Rules({ type }: { type: TypeLineage }): VNode {
  const lines = type.rules.flatMap(({ action, unnest, where, why, at, feeds }) => [
    [`-- ${at}\n${action.toUpperCase()}`, why, unnest && `UNNEST ${unnest}`, where && `WHERE ${where}`]
      .filter(Boolean)
      .join(' '),
    ...feeds.map(({ column, expression }) => `  ${column} = ${expression}`),
  ]);
  return <pre>{lines.join('\n') || 'This table skips the type.'}</pre>;
}

/** Shows which columns each event type feeds. A type's row opens to show its rules. */
export function Lineage({ table, types }: { table: TableDescription; types: TypeLineage[] | null }): VNode {
  const [open, setOpen] = useState<number>();
  const [only, setOnly] = useState('');
  const columns = table.columns.filter(({ role }) => role !== 'origin');
  const legend = KINDS.map((kind) => (
    <span class="muted">
      <i class={`dot ${kind}`} /> {kind}
    </span>
  ));
  return (
    <Panel
      title="What feeds each column"
      tools={types && [...legend, <Filter label="Types" value={only} onEdit={setOnly} />]}
    >
      {!types && (
        <p class="empty">The mappings do not declare this table, or have errors: see eventfold check.</p>
      )}
      {types && (
        <div class="grid lineage" tabIndex={0}>
          <table>
            <thead>
              <tr>
                <th scope="col">Event type</th>
                {columns.map(({ name }) => (
                  <th scope="col">
                    {name.split(/(?<=[a-z_])(?=[A-Z])|(?<=_)/).flatMap((word) => [word, <wbr />])}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {types.flatMap((type, index) =>
                !matches(type.type, only)
                  ? []
                  : [
                      <tr>
                        <th scope="row">
                          <button
                            class="link"
                            aria-expanded={open === index}
                            onClick={() => setOpen(open === index ? undefined : index)}
                          >
                            {type.type}
                          </button>
                        </th>
                        {columns.map(({ name }) => mark(feedsOf(type, name)))}
                      </tr>,
                      open === index && (
                        <tr>
                          <td colSpan={columns.length + 1} class="rules">
                            <Rules type={type} />
                          </td>
                        </tr>
                      ),
                    ],
              )}
            </tbody>
          </table>
        </div>
      )}
    </Panel>
  );
}
