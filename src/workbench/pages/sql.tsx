import type { EditorView } from '@codemirror/view';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { ApiError, type ApiCall } from '../api.ts';
import { CopyLink, PageHeader } from '../controls.tsx';
import type { Completable } from '../editor/completion.ts';
import { Editor } from '../editor/editor.tsx';
import { sqlLanguage } from '../editor/languages.ts';
import { ResultPanel, useResult, viewOf, type ResultView } from '../result/result.tsx';
import { linkTo, updateAddress, type PageProps } from '../route.ts';
import { sampleSql } from '../sql-text.ts';

const DRAFT_KEY = 'eventfold.draft';
const RUN_KEYS = /Mac|iP/.test(navigator.platform) ? '⌘ Enter' : 'Ctrl Enter';

const callOf = (sql: string): ApiCall & { body: { sql: string } } => ({ path: '/v1/query', body: { sql } });

export function SqlPage({ route: { options }, tables, views }: PageProps & { views: Completable[] }): VNode {
  const [draft, setDraft] = useState(options.q ?? sessionStorage.getItem(DRAFT_KEY));
  const [call, setCall] = useState(options.q ? callOf(options.q) : undefined);
  const [view, setView] = useState(viewOf(options));
  const sql = draft ?? (tables[0] ? sampleSql(tables[0].name) : '');
  const loaded = useResult(call);

  const known = useRef<Completable[]>([]);
  known.current = [...tables, ...views];
  const language = useMemo(() => sqlLanguage(() => known.current), []);
  const editor = useRef<EditorView | undefined>(undefined);
  useEffect(() => editor.current?.focus(), []);
  useEffect(() => (draft === null ? undefined : sessionStorage.setItem(DRAFT_KEY, draft)), [draft]);

  function run(text: string): void {
    updateAddress(linkTo('sql', '', { q: text, ...view }), true);
    setCall(callOf(text));
  }
  function show(next: ResultView): void {
    updateAddress(linkTo('sql', '', { q: call?.body.sql, ...next }));
    setView(next);
  }
  const { error } = loaded;
  const position = error instanceof ApiError && call?.body.sql === sql ? error.position : undefined;
  const marks = position && [{ ...position, severity: 'error' as const, message: error!.message }];
  return (
    <div class="page fill">
      <PageHeader title="SQL">
        <CopyLink prepare={() => updateAddress(linkTo('sql', '', { q: sql, ...view }))} />
        <button class="primary" onClick={() => run(sql)}>
          Run <kbd>{RUN_KEYS}</kbd>
        </button>
      </PageHeader>
      <div class="panel sql">
        <Editor
          label="SQL"
          text={sql}
          {...{ language, marks }}
          onEdit={setDraft}
          onRun={run}
          viewRef={editor}
        />
      </div>
      <ResultPanel name="result" {...{ call, loaded, view }} onView={show} />
    </div>
  );
}
