// Shows diagnostics to people, with the place marked in its line, and to scripts, as JSON.
import { createRequire } from 'node:module';
import { styleText } from 'node:util';
import type * as StringWidth from 'string-width';
import { getOrCompute } from '../../base/collections.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';

const load = createRequire(import.meta.url);

/** The library is slow to load, and plain ASCII does not need it. */
function stringWidth(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : (load('string-width') as typeof StringWidth).default(text);
}

/** A line that is longer than this is cut to the part around the mark. */
const MAX_SHOWN = 120;
const SHOWN_BEFORE_MARK = 40;
const MAX_LINES_SHOWN = 4;

type Paint = (style: 'red' | 'yellow' | 'cyan' | 'bold', text: string) => string;

/** Each note is a line between the excerpt and the help. */
type Noted = Diagnostic & { notes?: string[] };

export interface RenderOptions {
  colour?: boolean;
}

/** `texts` holds each file's text by its path. A diagnostic in any other file is shown without its line. */
export function renderDiagnostics(
  diagnostics: readonly Noted[],
  texts: ReadonlyMap<string, string>,
  { colour = false }: RenderOptions = {},
): string {
  const paint: Paint = (style, text) => (colour ? styleText(style, text, { validateStream: false }) : text);
  const linesByFile = new Map<string, string[]>();
  const linesOf = (file: string): string[] =>
    getOrCompute(linesByFile, file, () => texts.get(file)?.split(/\r\n?|\n/) ?? []);
  return diagnostics.map((diagnostic) => render(diagnostic, linesOf(diagnostic.file), paint)).join('\n\n');
}

/** True for a terminal, unless NO_COLOR or the like says otherwise. */
export function wantsColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

function render(diagnostic: Noted, lines: string[], paint: Paint): string {
  const { severity, code, message, file, line, column, endColumn, help } = diagnostic;
  const tone = severity === 'error' ? 'red' : 'yellow';
  const endLine = Math.max(line, Math.min(diagnostic.endLine, lines.length));
  const width = String(endLine).length + 1;
  const gutter = (label: string | number): string => paint('cyan', `${String(label).padStart(width)} |`);
  const out = [
    `${paint(tone, `${severity}[${code}]`)}: ${paint('bold', visible(message))}`,
    `${' '.repeat(width)}${paint('cyan', '-->')} ${visible(file)}:${line}:${column}`,
  ];
  if (line >= 1 && line <= lines.length) {
    out.push(gutter(''));
    const isLong = endLine - line >= MAX_LINES_SHOWN;
    const shown = isLong ? [line, endLine] : Array.from({ length: endLine - line + 1 }, (_, i) => line + i);
    for (const number of shown) {
      if (isLong && number === endLine) out.push(gutter(':'));
      const text = lines[number - 1]!;
      const from = number === line ? column - 1 : text.length - text.trimStart().length;
      const { source, marks } = excerpt(
        text,
        from,
        number === diagnostic.endLine ? endColumn - 1 : text.length,
      );
      out.push(`${gutter(number)} ${source}`.trimEnd());
      if (number === line || text.trim()) out.push(`${gutter('')} ${paint(tone, marks)}`);
    }
  }
  for (const note of diagnostic.notes ?? [])
    out.push(`${' '.repeat(width)} ${paint('cyan', '=')} ${visible(note)}`);
  if (help) out.push(`${paint('cyan', 'help')}: ${help.split('\n').map(visible).join('\n      ')}`);
  return out.join('\n');
}

function excerpt(text: string, from: number, to: number): { source: string; marks: string } {
  const start = text.length > MAX_SHOWN ? Math.max(0, from - SHOWN_BEFORE_MARK) : 0;
  const end = start + MAX_SHOWN;
  const stop = Math.min(Math.max(from, to), end);
  const before = (start > 0 ? '…' : '') + visible(text.slice(start, from));
  const marked = visible(text.slice(from, stop));
  const after = visible(text.slice(stop, end)) + (end < text.length ? '…' : '');
  return {
    source: before + marked + after,
    marks: ' '.repeat(stringWidth(before)) + '^'.repeat(Math.max(1, stringWidth(marked))),
  };
}

/** Spells out control and format characters, which could move the cursor, reorder the line or hide text. */
export function visible(text: string): string {
  return text
    .replaceAll('\t', '    ')
    .replace(/(?!\u200d)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => `<${codePointName(character)}>`)
    .toWellFormed();
}

/** A character's name in messages, such as U+200B. */
export function codePointName(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** A diagnostic as `--format json` shows it. Scripts rely on these keys. */
export function diagnosticJson(diagnostic: Diagnostic): Record<string, string | number | null> {
  const { code, severity, message, file, line, column, endLine, endColumn, help } = diagnostic;
  return { code, severity, message, file, line, column, endLine, endColumn, help: help ?? null };
}
