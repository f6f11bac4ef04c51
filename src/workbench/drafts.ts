// What has been typed is kept for as long as the tab, under the link that it began from. So a reload or Back finds it
// again, and another link neither shows nor replaces it.
import { useState } from 'preact/hooks';

const keyOf = (kind: string, link: string): string => `eventfold.${kind}:${link}`;

/** The drafts that the tab's storage had no room for. They would not outlive a reload, so the browser asks first. */
const unstored = new Map<string, string>();

addEventListener('beforeunload', (event) => unstored.size > 0 && event.preventDefault());

export function readDraft<T>(kind: string, link: string): T | undefined {
  const key = keyOf(kind, link);
  return (JSON.parse(unstored.get(key) ?? sessionStorage.getItem(key) ?? 'null') as T | null) ?? undefined;
}

export function writeDraft(kind: string, link: string, value: unknown): void {
  const key = keyOf(kind, link);
  unstored.delete(key);
  if (value === undefined) return sessionStorage.removeItem(key);
  const text = JSON.stringify(value);
  try {
    sessionStorage.setItem(key, text);
  } catch {
    unstored.set(key, text);
  }
}

/** `adopt` makes another link, which has been put into the address, lead to this same draft. */
export function useDraft<T>(
  kind: string,
  link: string,
  linked: () => T,
): [value: T, set: (value: T) => void, adopt: (link: string) => void] {
  const home = readDraft<string>(`${kind}.home`, link) ?? link;
  const [value, setValue] = useState(() => readDraft<T>(kind, home) ?? linked());
  function set(next: T): void {
    writeDraft(kind, home, next);
    setValue(next);
  }
  function adopt(other: string): void {
    set(value);
    if (other !== '') writeDraft(`${kind}.home`, other, home);
  }
  return [value, set, adopt];
}
