// Small components that several pages share.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';

export interface Failure {
  message: string;
  help?: string | null;
  position?: { line: number };
}

export function ErrorNote({ error }: { error: Failure | undefined }): VNode | null {
  if (!error) return null;
  return (
    <div class="error" role="alert">
      <p>
        {error.position && `Line ${error.position.line}: `}
        {error.message}
      </p>
      {error.help && <p class="help">{error.help}</p>}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Each choice is a value, or a value with the text to show for it. */
  choices: (string | [string, string])[];
  onChoose: (value: string) => void;
}

export function Choice({ label, value, choices, onChoose }: ChoiceProps): VNode {
  return (
    <label class="choice">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
        {choices.map((choice) => {
          const [own, text] = typeof choice === 'string' ? [choice, choice] : choice;
          return <option value={own}>{text}</option>;
        })}
      </select>
    </label>
  );
}

export function Filter({
  label,
  value,
  onEdit,
}: {
  label: string;
  value: string;
  onEdit: (text: string) => void;
}): VNode {
  const hint = `Filter ${label.toLowerCase()}`;
  return (
    <input
      class="filter"
      type="search"
      aria-label={hint}
      placeholder={hint}
      value={value}
      onInput={({ currentTarget }) => onEdit(currentTarget.value)}
    />
  );
}

export function Warning({ children }: { children: ComponentChildren }): VNode {
  return <p class="error warning">{children}</p>;
}

/** Copies the page's address. `prepare` is called first, to bring the address up to date. */
export function CopyLink({ prepare }: { prepare?: () => void }): VNode {
  const [note, setNote] = useState<string>();
  async function copy(): Promise<void> {
    prepare?.();
    try {
      await navigator.clipboard.writeText(location.href);
      setNote('Copied');
    } catch {
      // Over plain HTTP, only a loopback page has a clipboard.
      setNote('It is in the address bar');
    }
    setTimeout(() => setNote(undefined), 2000);
  }
  return (
    <button type="button" aria-live="polite" onClick={() => void copy()}>
      {note ?? 'Copy link'}
    </button>
  );
}

interface SectionProps {
  title: string;
  children?: ComponentChildren;
}

export function PageHeader(props: SectionProps & { note?: string }): VNode {
  document.title = `${props.title} · eventfold`;
  return (
    <header class="page-header">
      <div>
        <h1>{props.title}</h1>
        {props.note && <p class="muted">{props.note}</p>}
      </div>
      <div class="actions">{props.children}</div>
    </header>
  );
}

/** A page whose content is still loading, or could not be loaded. */
export function PendingPage({ title, error }: { title: string; error: Failure | undefined }): VNode {
  return (
    <div class="page">
      <PageHeader title={title} />
      <ErrorNote error={error} />
    </div>
  );
}

export function Panel(props: SectionProps & { tools?: ComponentChildren }): VNode {
  return (
    <section class="panel" aria-label={props.title}>
      <header class="bar">
        <h2>{props.title}</h2>
        <div class="actions">{props.tools}</div>
      </header>
      {props.children}
    </section>
  );
}
