import type { EditorView } from '@codemirror/view';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Example } from '../../server/tasks/examples.ts';
import { Choice, CopyLink, PageHeader, Panel, PendingPage, Warning } from '../controls.tsx';
import { useDraft } from '../drafts.ts';
import { Editor, showPlace } from '../editor/editor.tsx';
import { MAP_LANGUAGE } from '../editor/languages.ts';
import { useJson, useLoaded } from '../loading.ts';
import { EventPanel } from '../playground/event.tsx';
import { OutcomePanel, tryMappings, type Place } from '../playground/outcome.tsx';
import { NO_EVENT, rejectOf, trialEventOf, type EventFields } from '../playground/trial.ts';
import { linkTo, updateAddress, type PageProps } from '../route.ts';

const TYPING_PAUSE_MS = 200;

type Maps = Record<string, string>;

/** By path: the edited text, and the saved one that the edit began from. */
type Edits = Record<string, { text: string; base: string | undefined }>;

interface SavedMappings {
  maps: Maps;
  examples: Example[];
}

const searchOf = (entries: [string, string][]): string => new URLSearchParams(entries.toSorted()).toString();

function fileDeclaring(table: string | undefined, texts: Maps): string | undefined {
  return Object.keys(texts).find((path) =>
    [...texts[path]!.matchAll(/\bTABLE\s+"?([^\s"(]+)/gi)].some(([, name]) => name === table),
  );
}

function Playground({ route: { options }, tables, maps, examples }: PageProps & SavedMappings): VNode {
  const linkedMaps = Object.entries(options).filter(([name]) => name.startsWith('mappings/'));
  const linkedEvent = Object.entries(options).filter(([name]) => Object.hasOwn(NO_EVENT, name));
  const [edits, setEdits, adoptEdits] = useDraft<Edits>('edits', searchOf(linkedMaps), () =>
    Object.fromEntries(linkedMaps.map(([path, text]) => [path, { text, base: maps[path] }])),
  );
  const [event, setEvent, adoptEvent] = useDraft<EventFields>('event', searchOf(linkedEvent), () => ({
    ...NO_EVENT,
    ...(options.value === undefined ? examples[0] : Object.fromEntries(linkedEvent)),
  }));
  const edited = useMemo(
    () => Object.fromEntries(Object.entries(edits).map(([path, { text }]) => [path, text])),
    [edits],
  );
  const texts: Maps = { ...maps, ...edited };
  const reject = rejectOf(event);
  const [path, setPath] = useState(
    options.file ??
      fileDeclaring(reject?.table, texts) ??
      Object.keys(edits)[0] ??
      Object.keys(maps)[0] ??
      'mappings/new.map',
  );
  const trial = useLoaded(
    (signal) =>
      tryMappings({ maps: edited, ...(reject ? { reject } : { event: trialEventOf(event) }) }, signal),
    [edited, event, JSON.stringify(maps)],
    TYPING_PAUSE_MS,
  );

  const editor = useRef<EditorView | undefined>(undefined);
  const [jumpTarget, setJumpTarget] = useState<Place>();
  useEffect(() => {
    if (jumpTarget?.file !== path) return;
    showPlace(editor.current!, jumpTarget);
    editor.current!.focus();
  }, [jumpTarget]);
  function jumpTo(place: Place): void {
    if (place.file in texts) setPath(place.file);
    setJumpTarget({ ...place });
  }
  function changeEvent(next: EventFields): void {
    setPath(fileDeclaring(rejectOf(next)?.table, texts) ?? path);
    setEvent(next);
  }
  function putInAddress(): void {
    adoptEdits(searchOf(Object.entries(edited)));
    adoptEvent(searchOf(Object.entries(event)));
    updateAddress(linkTo('playground', '', { ...event, ...edited, file: path }));
  }

  const [discarded, setDiscarded] = useState<Edits>({});
  const { [path]: edit, ...otherEdits } = edits;
  const undone = !edit && discarded[path];
  function discard(): void {
    setDiscarded({ ...discarded, [path]: edit! });
    setEdits(otherEdits);
  }
  const paths = [...new Set([...Object.keys(texts), path])].map((each): [string, string] => [
    each,
    each in edits ? `${each} (edited)` : each,
  ]);
  const tools = (
    <>
      <Choice label="File" value={path} choices={paths} onChoose={setPath} />
      <button
        disabled={!edit && !undone}
        onClick={undone ? () => setEdits({ ...edits, [path]: undone }) : discard}
      >
        {undone ? 'Bring my edits back' : 'Discard edits'}
      </button>
    </>
  );
  return (
    <div class="page fill">
      <PageHeader
        title="Playground"
        note="Edit the mappings and see what becomes of an event. Nothing is saved."
      >
        <CopyLink prepare={putInAddress} />
      </PageHeader>
      <div class="playground">
        <Panel title="Mappings" tools={tools}>
          {edit && edit.base !== maps[path] && edit.text !== maps[path] && (
            <Warning>
              {path} has changed on disk since you began this edit. Discard the edit to see the file.
            </Warning>
          )}
          <Editor
            key={path}
            label="Mappings"
            text={texts[path] ?? ''}
            language={MAP_LANGUAGE}
            marks={trial.value?.diagnostics.filter(({ file }) => file === path)}
            onEdit={(text) => setEdits({ ...edits, [path]: { base: maps[path], ...edit, text } })}
            viewRef={editor}
          />
        </Panel>
        <EventPanel
          {...{ event, examples, tables }}
          sources={trial.value?.sources ?? []}
          onEdit={changeEvent}
        />
        <OutcomePanel trial={trial} edits={edited} onJump={jumpTo} />
      </div>
    </div>
  );
}

export function PlaygroundPage(props: PageProps): VNode {
  const { value, error } = useJson<SavedMappings>('/v1/mappings', [], true);
  return value ? <Playground {...props} {...value} /> : <PendingPage title="Playground" error={error} />;
}
