// The playground's panel of diagnostics, and of what each table makes of the event.
import { LosslessNumber, parse } from 'lossless-json';
import type { VNode } from 'preact';
import { counted } from '../../base/wording.ts';
import type { RejectOutcome } from '../../runtime/replay/one-reject.ts';
import type { Trial } from '../../server/tasks/playground.ts';
import { send } from '../api.ts';
import { ErrorNote, Panel, type Failure } from '../controls.tsx';
import type { Mark } from '../editor/editor.tsx';
import type { Loaded } from '../loading.ts';
import { cellText, type Row } from '../result/values.ts';
import { StoredTrial } from './stored-trial.tsx';

const MAX_ROWS = 50;

const TAG_CLASSES: Partial<Record<Outcome['kind'], string>> = { rows: 'good', rejected: 'bad' };

const WHY_NO_ROW: Partial<Record<Outcome['kind'], string>> = {
  duplicate: 'The table already has this UNIQUE key, so replay takes the reject away and adds no row.',
  erased: 'This message or its UNIQUE key was erased, so replay takes the reject away and adds no row.',
  expired: "The message is past the table's RETAIN, so replay takes the reject away and adds no row.",
};

export interface PlaygroundDiagnostic extends Mark {
  file: string;
  code: string;
  help: string | null;
}

interface Outcome {
  table: string;
  type: string | null;
  kind: RejectOutcome['kind'];
  rows?: Row[];
  duplicateRows?: LosslessNumber;
  expiredRows?: LosslessNumber;
  reason?: string;
  message?: string;
}

interface TrialResult {
  diagnostics: PlaygroundDiagnostic[];
  sources: { name: string; types: string[] }[];
  outcomes: Outcome[] | null;
  eventError: Failure | null;
}

export async function tryMappings(body: Trial, signal: AbortSignal): Promise<TrialResult> {
  const text = await (await send({ path: '/v1/playground', body }, signal)).text();
  // Only the rows need every digit.
  return { ...(JSON.parse(text) as TrialResult), outcomes: (parse(text) as TrialResult).outcomes };
}

/** Lays out a row with one column on each line, which is easier to read than one wide line. */
function linesOf(row: Row, depth: number): VNode[] {
  return Object.entries(row).flatMap(([name, value]) => {
    const isBlock =
      typeof value === 'object' &&
      value !== null &&
      !Array.isArray(value) &&
      !(value instanceof LosslessNumber);
    return [
      <tr>
        <th scope="row" style={{ paddingLeft: `${12 + 20 * depth}px` }}>
          {name}
        </th>
        <td class={value === null ? 'null' : ''}>{!isBlock && cellText(value, { name, type: '' })}</td>
      </tr>,
      ...(isBlock ? linesOf(value, depth + 1) : []),
    ];
  });
}

export type Place = Pick<PlaygroundDiagnostic, 'file' | 'line' | 'column'>;

function PlaceLink({ place, onJump }: { place: Place; onJump: (place: Place) => void }): VNode {
  return (
    <button class="link" onClick={() => onJump(place)}>
      {place.file}:{place.line}
    </button>
  );
}

function OutcomeOf({
  table,
  type,
  kind,
  rows = [],
  duplicateRows,
  expiredRows,
  reason,
  message,
  onJump,
}: Outcome & Pick<Props, 'onJump'>): VNode {
  const parts = message?.split(/(mappings\/[^:]+\.map:\d+)/).map((part, index) => {
    const [file, line] = part.split(':');
    return index % 2 === 0 ? (
      part
    ) : (
      <PlaceLink place={{ file: file!, line: Number(line), column: 1 }} onJump={onJump} />
    );
  });
  const notes = [
    WHY_NO_ROW[kind],
    duplicateRows && `Left out under UNIQUE: ${counted(Number(duplicateRows.value), 'row')}.`,
    expiredRows && `Left out as past RETAIN: ${counted(Number(expiredRows.value), 'row')}.`,
  ].filter(Boolean);
  return (
    <>
      <div class="bar plain">
        <span class={`tag ${TAG_CLASSES[kind] ?? ''}`}>
          {kind === 'rows' ? counted(rows.length, 'row') : (reason ?? kind)}
        </span>
        <span class="muted">{type ? `${type} → ${table}` : table}</span>
      </div>
      {message && <p class="reason">{parts}</p>}
      {notes.length > 0 && <p class="reason">{notes.join(' ')}</p>}
      {rows.slice(0, MAX_ROWS).map((row) => (
        <div class="grid record">
          <table>
            <tbody>{linesOf(row, 0)}</tbody>
          </table>
        </div>
      ))}
      {rows.length > MAX_ROWS && <p class="empty">The first {MAX_ROWS} rows</p>}
    </>
  );
}

interface Props {
  trial: Loaded<TrialResult>;
  edits: Trial['maps'];
  onJump: (place: Place) => void;
}

export function OutcomePanel({ trial, edits, onJump }: Props): VNode {
  const { diagnostics = [], outcomes, eventError } = trial.value ?? {};
  const compiles = trial.value && !diagnostics.some(({ severity }) => severity === 'error');
  const verdict =
    trial.value &&
    (diagnostics.length > 0
      ? `${counted(diagnostics.length, 'problem')} in the mappings`
      : 'The mappings compile');
  return (
    <Panel
      title="Outcome"
      tools={
        <span class="muted" role="status">
          {trial.busy ? 'Trying…' : verdict}
        </span>
      }
    >
      <div class="scroll" tabIndex={0} aria-busy={trial.busy}>
        <ErrorNote error={trial.error ?? eventError ?? undefined} />
        {diagnostics.map((diagnostic) => (
          <div class={`error ${diagnostic.severity}`}>
            <p>{diagnostic.message}</p>
            {diagnostic.help && <p class="help">{diagnostic.help}</p>}
            <PlaceLink place={diagnostic} onJump={onJump} />
          </div>
        ))}
        {compiles && Object.keys(edits).length > 0 && <StoredTrial edits={edits} />}
        {outcomes?.map((outcome) => (
          <OutcomeOf {...outcome} onJump={onJump} />
        ))}
        {compiles && !outcomes && !eventError && <p class="empty">Paste an event as JSON to see its row.</p>}
      </div>
    </Panel>
  );
}
