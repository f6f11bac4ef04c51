import type { EditorView } from '@codemirror/view';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { ApiError, type ApiCall } from '../api.ts';
import { CopyLink, PageHeader } from '../controls.tsx';
import type { Completable } from '../editor/completion.ts';
import { readDraft, writeDraft } from '../drafts.ts';
import { Editor, showPlace } from '../editor/editor.tsx';
import { sqlLanguage } from '../editor/languages.ts';
import { ResultPanel, startsByItself, useResult, viewOf, type ResultView } from '../result/result.tsx';
import { linkTo, updateAddress, type PageProps } from '../route.ts';
import { sampleSql } from '../sql-text.ts';

const RUN_KEYS = /Mac|iP/.test(navigator.platform) ? '⌘ Enter' : 'Ctrl Enter';

const callOf = (sql: string): ApiCall & { body: { sql: string } } => ({ path: '/v1/query', body: { sql } });

export function SqlPage({ route: { options }, tables, views }: PageProps & { views: Completable[] }): VNode {
  // The query that is in the address, which the draft is kept under.
  const linked = useRef(options.q ?? '');
  const [draft, setDraft] = useState(
    readDraft<string>('sql', linked.current) ?? options.q ?? readDraft<string>('sql.last', ''),
  );
  const [call, setCall] = useState(
    options.q && startsByItself(callOf(options.q)) ? callOf(options.q) : undefined,
  );
  const [view, setView] = useState(viewOf(options));
  const sql = draft ?? (tables[0] ? sampleSql(tables[0].name) : '');
  const loaded = useResult(call);

  const known = useRef<Completable[]>([]);
  known.current = [...tables, ...views];
  const language = useMemo(() => sqlLanguage(() => known.current), []);
  const editor = useRef<EditorView | undefined>(undefined);
  useEffect(() => editor.current?.focus(), []);

  function edit(text: string): void {
    writeDraft('sql', linked.current, text);
    // A page with neither a query nor a draft of its own begins with this.
    writeDraft('sql.last', '', text);
    setDraft(text);
  }
  function putInAddress(text: string, addsToHistory: boolean): void {
    // The address now holds the draft.
    for (const link of text === '' ? [linked.current] : [linked.current, text])
      writeDraft('sql', link, undefined);
    linked.current = text;
    updateAddress(linkTo('sql', '', { q: text, ...view }), addsToHistory);
  }
  function run(text: string): void {
    putInAddress(text, true);
    setCall(callOf(text));
  }
  function show(next: ResultView): void {
    updateAddress(linkTo('sql', '', { q: linked.current || undefined, ...next }));
    setView(next);
  }
  const { error } = loaded;
  const position = error instanceof ApiError && call?.body.sql === sql ? error.position : undefined;
  useEffect(() => position && showPlace(editor.current!, position), [error]);
  const marks = position && [{ ...position, severity: 'error' as const, message: error!.message }];
  return (
    <div class="page fill">
      <PageHeader title="SQL">
        <CopyLink prepare={() => putInAddress(sql, false)} />
        <button class="primary" onClick={() => run(sql)}>
          Run <kbd>{RUN_KEYS}</kbd>
        </button>
      </PageHeader>
      <div class="panel sql">
        <Editor label="SQL" text={sql} {...{ language, marks }} onEdit={edit} onRun={run} viewRef={editor} />
      </div>
      <ResultPanel name="result" current={callOf(sql)} {...{ call, loaded, view }} onView={show} />
    </div>
  );
}
