// The workbench's entry point: asks for the token if the server needs one, and shows the page that the address names.
import { render, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SavedQueryDescription } from '../server/routes/queries.ts';
import type { TableDescription } from '../server/table-description.ts';
import { setToken, TOKEN_NEEDED } from './api.ts';
import { ErrorNote } from './controls.tsx';
import type { Completable } from './editor/completion.ts';
import { useJson } from './loading.ts';
import { PlaygroundPage } from './pages/playground.tsx';
import { SavedQueryPage } from './pages/saved-query.tsx';
import { SqlPage } from './pages/sql.tsx';
import { TablePage } from './pages/table.tsx';
import { useRoute, type PageProps } from './route.ts';
import { Sidebar } from './sidebar.tsx';
import { applyTheme } from './theme.ts';

function Page({
  route,
  tables,
  views,
  isReader,
}: PageProps & { views: Completable[]; isReader: boolean }): VNode {
  switch (route.page) {
    case 'tables':
      return <TablePage name={route.name} isReader={isReader} />;
    case 'queries':
      return <SavedQueryPage route={route} />;
    case 'playground':
      if (isReader) return <ErrorNote error={{ message: "the reader's token does not give the mappings" }} />;
      return <PlaygroundPage route={route} tables={tables} />;
    default:
      return <SqlPage route={route} tables={tables} views={views} />;
  }
}

function Workbench(): VNode {
  const route = useRoute();
  const tables = useJson<{ tables: TableDescription[]; isReader: boolean }>('/v1/tables', [route]);
  const views = useJson<{ views: Completable[] }>('/v1/views', [route]).value?.views ?? [];
  const isReader = tables.value?.isReader ?? false;
  const saved = useJson<{ queries: SavedQueryDescription[] }>('/v1/queries', [route]);
  const listed = tables.value?.tables ?? [];
  return (
    <>
      <button class="skip" onClick={() => document.querySelector('main')!.focus()}>
        Skip to the page
      </button>
      <Sidebar
        route={route}
        tables={tables.value?.tables}
        queries={saved.value?.queries}
        views={views}
        isReader={isReader}
      />
      <main tabIndex={-1}>
        <ErrorNote error={tables.error} />
        <Page
          key={route.visit}
          route={route}
          tables={listed.filter((table) => !('error' in table))}
          views={views}
          isReader={isReader}
        />
      </main>
    </>
  );
}

function App(): VNode {
  const [refusal, setRefusal] = useState<string>();
  useEffect(
    () => addEventListener(TOKEN_NEEDED, (event) => setRefusal((event as CustomEvent<string>).detail)),
    [],
  );
  if (refusal === undefined) return <Workbench />;
  function signIn(event: Event): void {
    event.preventDefault();
    const token = document
      .querySelector('input')!
      .value.trim()
      .replace(/^Bearer\s+/i, '');
    if (!/^[!-~]+$/.test(token)) return setRefusal('a token has no spaces, and only ASCII characters');
    setToken(token);
    setRefusal(undefined);
  }
  return (
    <form class="panel sign-in" onSubmit={signIn}>
      <h1>This server needs a token</h1>
      <label class="field">
        <span>Token</span>
        <input type="password" required ref={(input) => input?.focus()} />
      </label>
      <ErrorNote error={refusal ? { message: refusal } : undefined} />
      <button class="primary">Continue</button>
    </form>
  );
}

applyTheme();
render(<App />, document.body);
