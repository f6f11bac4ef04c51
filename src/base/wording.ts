// Numbers, lists and untrusted text as they appear in messages.
/** Groups digits, as in `1,200.5`. Unlike toLocaleString, this loads no locale data. */
export function grouped(count: number): string {
  return String(count).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

/** A count with its noun: `1 table`, `1,200 tables`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const MAX_LISTED = 12;

/** Lists names for a message. A long list is cut short. */
export function listed(names: readonly string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '';
  return names.slice(0, MAX_LISTED).join(', ') + more;
}

/** Replaces control characters, which could steer a terminal, in text from an event or a file's name. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '\uFFFD');
}

/** Quotes a word of a suggested command, where a shell would otherwise split or expand it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** How to write a parameter of each type of time. */
export const TIME_EXAMPLES: Record<string, string> = {
  DATE: '2026-01-31',
  TIMESTAMP: '2026-01-31 18:00',
  TIMESTAMPTZ: '2026-01-31 18:00',
  TIME: '18:00',
  INTERVAL: '2 hours',
};
