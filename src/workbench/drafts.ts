// What has been typed is kept for as long as the tab, under the link that it began from. So a reload or Back finds it
// again, and another link neither shows nor replaces it.
import { useState } from 'preact/hooks';

const keyOf = (kind: string, link: string): string => `eventfold.${kind}:${link}`;

export function readDraft<T>(kind: string, link: string): T | undefined {
  return (JSON.parse(sessionStorage.getItem(keyOf(kind, link)) ?? 'null') as T | null) ?? undefined;
}

export function writeDraft(kind: string, link: string, value: unknown): void {
  if (value === undefined) sessionStorage.removeItem(keyOf(kind, link));
  else sessionStorage.setItem(keyOf(kind, link), JSON.stringify(value));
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
