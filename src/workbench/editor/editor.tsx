// A CodeMirror editor as a Preact component.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  completionKeymap,
  selectedCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintKeymap, setDiagnostics } from '@codemirror/lint';
import type { Extension, Text } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { SqlPosition } from '../../query/errors.ts';

export interface Mark extends SqlPosition {
  severity: 'error' | 'warning';
  message: string;
}

interface Props {
  label: string;
  text: string;
  /** Only the first value is used. */
  language: Extension;
  marks?: Mark[] | undefined;
  /** `isNew` says that nothing is left of the text before. */
  onEdit: (text: string, isNew: boolean) => void;
  onRun?: (text: string) => void;
  viewRef?: RefObject<EditorView | undefined>;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--keyword)' },
  { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--type)' },
  { tag: tags.string, color: 'var(--string)' },
  { tag: tags.special(tags.string), color: 'var(--text)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--number)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

/** Clamps the position to the document, because the text may have changed since the position was found. */
function offsetOf(doc: Text, line: number, column: number): number {
  const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return Math.min(from + column - 1, to);
}

export function showPlace(view: EditorView, { line, column }: Pick<SqlPosition, 'line' | 'column'>): void {
  const anchor = offsetOf(view.state.doc, line, column);
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
}

/** Only names have no `type`. A word that merely begins like a keyword is more often an alias, so Tab alone takes those. */
const acceptName = (view: EditorView): boolean =>
  selectedCompletion(view.state)?.type === undefined && acceptCompletion(view);

/** Tab completes only while the list is open. Otherwise it moves on, so the keyboard is never trapped. */
export function Editor(props: Props): VNode {
  const { label, text, language, marks, viewRef } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const run = ({ state }: EditorView): boolean => (latest.current.onRun?.(state.doc.toString()), true);
    const created = new EditorView({
      parent: parent.current!,
      doc: text,
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', run },
          { key: 'Tab', run: acceptCompletion },
          { key: 'Enter', run: acceptName },
          ...completionKeymap.filter(({ key }) => key !== 'Enter'),
          ...defaultKeymap,
          ...historyKeymap,
          ...lintKeymap,
        ]),
        [
          lineNumbers(),
          history(),
          bracketMatching(),
          closeBrackets(),
          autocompletion({ icons: false, defaultKeymap: false }),
        ],
        [language, syntaxHighlighting(COLOURS), EditorView.lineWrapping],
        EditorView.contentAttributes.of({ 'aria-label': label }),
        EditorView.updateListener.of(({ docChanged, changes, state, transactions }) => {
          if (!docChanged || transactions[0]!.isUserEvent('replace')) return;
          let keptLength = 0;
          changes.iterGaps((_before, _after, length) => (keptLength += length));
          latest.current.onEdit(state.doc.toString(), keptLength === 0);
        }),
      ],
    });
    view.current = created;
    if (viewRef) viewRef.current = created;
    return () => created.destroy();
  }, []);

  useLayoutEffect(() => {
    const { state } = view.current!;
    if (state.doc.eq(state.toText(text))) return;
    view.current!.dispatch({
      changes: { from: 0, to: state.doc.length, insert: text },
      userEvent: 'replace',
    });
  }, [text]);

  useLayoutEffect(() => {
    const { state } = view.current!;
    const placed = (marks ?? []).map(({ severity, message, line, column, endLine, endColumn }) => {
      const from = offsetOf(state.doc, line, column);
      return { severity, message, from, to: Math.max(from, offsetOf(state.doc, endLine, endColumn)) };
    });
    view.current!.dispatch(setDiagnostics(state, placed));
  }, [JSON.stringify(marks)]);

  return <div class="editor" ref={parent} />;
}
