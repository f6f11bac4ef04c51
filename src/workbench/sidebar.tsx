import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SavedQueryDescription } from '../server/routes/queries.ts';
import type { TableDescription } from '../server/table-description.ts';
import { download, hasToken } from './api.ts';
import { linkTo, type PageRoute } from './route.ts';
import { sampleSql } from './sql-text.ts';
import { toggleTheme, useTheme } from './theme.ts';

interface Props {
  route: PageRoute;
  /** The tables and the queries are undefined until they have loaded. */
  tables: TableDescription[] | undefined;
  queries: SavedQueryDescription[] | undefined;
  views: { name: string }[];
  isReader: boolean;
}

/** A link cannot carry the token. */
function saveOpenApi(event: Event): void {
  if (!hasToken()) return;
  event.preventDefault();
  void download({ path: '/openapi.json' }, 'openapi.json');
}

export function Sidebar({ route, tables, queries, views, isReader }: Props): VNode {
  const theme = useTheme();
  // Only a narrow screen folds the links away.
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [route]);
  const item = (page: string, name: string, text = name, title?: string): VNode => (
    <a
      href={linkTo(page, name)}
      title={title ?? text}
      aria-current={route.page === page && route.name === name ? 'page' : undefined}
    >
      {text}
    </a>
  );
  const mainTables = tables?.filter(({ rejectsOf }) => !tables.some(({ name }) => name === rejectsOf));
  return (
    <nav aria-label="Workbench" class={isOpen ? '' : 'folded'}>
      <div class="brand">
        <img src="icon.svg" alt="" width="24" height="24" />
        eventfold
        <button class="menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Menu
        </button>
      </div>
      {item('sql', '', 'SQL')}
      {!isReader && item('playground', '', 'Playground')}
      <h2>Tables</h2>
      {mainTables?.map(({ name }) => item('tables', name))}
      {mainTables?.length === 0 && <p class="muted">None yet</p>}
      {views.length > 0 && <h2>Views</h2>}
      {views.map(({ name }) => (
        <a href={linkTo('sql', '', { q: sampleSql(name) })} aria-label={`Query the view ${name}`}>
          {name}
        </a>
      ))}
      <h2>Saved queries</h2>
      {queries?.map(({ name, description }) => item('queries', name, name, description))}
      {queries?.length === 0 && <p class="muted">Add one as queries/NAME.sql</p>}
      <footer>
        <a href="openapi.json" onClick={saveOpenApi}>
          OpenAPI
        </a>
        <button onClick={toggleTheme}>{theme === 'dark' ? 'Light' : 'Dark'} theme</button>
      </footer>
    </nav>
  );
}
