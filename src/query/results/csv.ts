import type { ResultColumn } from '../protocol.ts';
import { unquoted } from './spellings.ts';

/** A spreadsheet runs such text as a formula, unless it is just a number. */
const FORMULA = /^(?:[\t\r]|\s*[=+\-@])/;
const NUMBER = /^-(?:\d+(?:\.\d+)?|[Ii]nfinity)$/;

function textCell(text: string): string {
  const inert = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  // Quoted, the empty string differs from NULL. Some spreadsheets split at semicolons and tabs.
  return inert === '' || /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Takes the cell's JSON text. */
export function csvCell(json: string): string {
  if (json === 'null') return '';
  return json.startsWith('"') || json.startsWith('{') || json.startsWith('[')
    ? textCell(unquoted(json))
    : json;
}

export function csvHeader(columns: ResultColumn[]): string {
  return columns.map(({ name }) => textCell(name)).join(',');
}
