import type { RE2JS } from 're2js';
import { limitLength } from './failure.ts';
import { loadRe2 } from './re2.ts';

/** Of two options that contradict each other, the later counts. */
export function compileRegex(pattern: string, options: string): RE2JS {
  const re2 = loadRe2();
  const ignoreCase = /i[^c]*$/.test(options) ? re2.CASE_INSENSITIVE : 0;
  const dotAll = /s[^mnp]*$/.test(options) ? re2.DOTALL : 0;
  return re2.compile(options.includes('l') ? re2.quote(pattern) : pattern, ignoreCase | dotAll);
}

export function regexMatches(text: string, regex: RE2JS): boolean {
  return regex.test(text);
}

export function regexExtract(text: string, regex: RE2JS, group: number): string {
  const matcher = regex.matcher(text);
  return (matcher.find() ? matcher.group(group) : null) ?? '';
}

/** A number in `replacement` stands for that group. */
export function regexReplace(
  text: string,
  regex: RE2JS,
  replacement: (string | number)[],
  all: boolean,
  at: string,
): string {
  const matcher = regex.matcher(text);
  let result = '';
  let copied = 0;
  let lastEnd = -1;
  for (let from = 0; from <= text.length && matcher.find(from);) {
    const [start, end] = [matcher.start(), matcher.end()];
    // RE2 takes no empty match right after another match.
    if (end > start || start !== lastEnd) {
      result += text.slice(copied, start);
      for (const part of replacement) result += typeof part === 'string' ? part : (matcher.group(part) ?? '');
      limitLength(result.length, at);
      copied = lastEnd = end;
      if (!all) break;
    }
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
  return result + text.slice(copied);
}
