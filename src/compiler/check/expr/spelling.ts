// How messages and fixes spell names.
import { nearestName } from '../../../model/names.ts';
import type { Span } from '../../../model/span.ts';
import type { ExpressionCode } from '../../diagnostics/expression-codes.ts';
import type { Report } from './scope.ts';

const RESERVED = /^(from|case|when|then|else|end|not|null|true|false|and|or|is|in)$/i;
const MAX_LISTED = 12;

export function spellName(name: string): string {
  const plain = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !RESERVED.test(name);
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function spellString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function listed(names: readonly string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : '';
  return names.slice(0, MAX_LISTED).join(', ') + more;
}

export interface Unknown {
  code: ExpressionCode;
  text: string;
  at: Span;
  message: string;
  candidates: readonly string[];
  /** The help where no candidate is close. */
  otherwise: string | undefined;
  spell?: (name: string) => string;
}

/** Reports a name that matches nothing, with the nearest candidate as its fix. */
export function reportUnknown(report: Report, { code, at, message, ...unknown }: Unknown): undefined {
  const nearest = nearestName(unknown.text, unknown.candidates);
  if (nearest === undefined) report(code, at, message, unknown.otherwise);
  else {
    const text = (unknown.spell ?? spellName)(nearest);
    report(code, at, message, `did you mean ${text}?`, { at, text });
  }
  return undefined;
}
