// Turns a parser failure into a diagnostic, and mends the tokens where it can so that later mistakes show too.
import type { IToken } from 'chevrotain';
import { MAX_NESTING } from '../../../../grammar/base-parser.ts';
import { tokenize } from '../../../../grammar/lexer.ts';
import * as T from '../../../../grammar/tokens.ts';
import type { Diagnostic } from '../../../model/diagnostic.ts';
import { endOf, startOfFile } from '../../../model/span.ts';
import { diagnosticOf } from '../../diagnostics/catalogue.ts';
import { codePointName } from '../../diagnostics/render.ts';
import { attempt, type ParseFailure } from '../attempt.ts';
import { spanOf } from '../cst.ts';
import { STATEMENT_KEYWORDS } from '../split.ts';
import { knownHabit } from './habits.ts';
import { possibleRepairs, unclosed } from './repairs.ts';
import { entryAround, inJson, type Edit, type Diagnosis, type ErrorSite, shown } from './site.ts';

const { K, is } = T;

/** An edit counts as a repair when the parser then accepts this many tokens after it, or all of them. */
const MIN_PROGRESS = 2;
/** How many tokens after an edit are parsed to try it out. */
const HORIZON = 40;
/** The furthest that the grammar looks ahead. */
const LOOKAHEAD = 3;

export interface ParseState {
  file: string;
  text: string;
  /** How many more tokens may be parsed to try repairs. It keeps a file full of mistakes from taking long. */
  effortLeft: number;
}

export function diagnose(
  state: ParseState,
  tokens: IToken[],
  failure: ParseFailure,
): { diagnostic: Diagnostic; mended: IToken[] | undefined } {
  const site = {
    ...failure,
    text: state.text,
    tokens,
    found: tokens[failure.index],
    previous: tokens[failure.index - 1],
  };
  const garbled = describeGarbled(site);
  if (garbled) return { diagnostic: toDiagnostic(state.file, site, garbled), mended: undefined };
  const explanation = knownHabit(site) ?? bestRepair(state, site) ?? describe(site);
  const edit = explanation.edit ?? droppingEntry(state, site);
  const mended = edit && state.effortLeft > 0 ? edited(site, edit, tokens.length) : undefined;
  state.effortLeft -= tokens.length;
  return { diagnostic: toDiagnostic(state.file, site, explanation), mended };
}

/** Finds where the next statement starts, if the only mistake is that no `;` comes before it. */
export function missingSemicolon(
  file: string,
  tokens: IToken[],
  failure: ParseFailure,
): { index: number; diagnostic: Diagnostic } | undefined {
  for (let index = failure.index; index > Math.max(0, failure.index - LOOKAHEAD); index--) {
    if (!is(tokens[index], ...STATEMENT_KEYWORDS)) continue;
    const next = attempt(tokens.slice(index, index + HORIZON)).failure;
    const readsOn = !next || (next.index >= MIN_PROGRESS && index + next.index > failure.index + 1);
    if (!readsOn || attempt(tokens.slice(0, index)).failure) continue;
    const last = spanOf(file, tokens[index - 1]!);
    const message = `a \`;\` is missing before the next statement, ${tokens[index]!.tokenType.name}`;
    return {
      index,
      diagnostic: diagnosticOf('missing-semicolon', last, message, 'add ;', { at: endOf(last), text: ';' }),
    };
  }
  return undefined;
}

/** The first edit after which the statement parses or, failing that, the first that gets the parser further. */
function bestRepair(state: ParseState, site: ErrorSite): Diagnosis | undefined {
  let partial: Diagnosis | undefined;
  for (const repair of possibleRepairs(site)) {
    const progress = progressAfter(state, site, repair.edit);
    if (progress === Infinity) return repair;
    if (progress >= progressNeeded(site, repair.edit)) partial ??= repair;
  }
  return partial;
}

/** How many tokens the parser accepts beyond `edit`. Negative if it does not accept the edit itself. */
function progressAfter(state: ParseState, site: ErrorSite, edit: Edit): number {
  if (state.effortLeft <= 0) return -1;
  const resume = Math.max(edit.to, site.index);
  const following = Math.min(HORIZON, site.tokens.length - resume);
  const tokens = edited(site, edit, resume + following);
  state.effortLeft -= tokens.length;
  const { failure } = attempt(tokens);
  const progress = failure ? failure.index - (tokens.length - following) : Infinity;
  // Near the horizon the parser may have stopped only because it cannot see further.
  return following === HORIZON && progress >= HORIZON - LOOKAHEAD ? Infinity : progress;
}

/** How many tokens must parse after an edit. A replacement needs fewer, since another mistake may follow closely. */
function progressNeeded(site: ErrorSite, { from, to, text }: Edit): number {
  const replaces = to > from && text !== '';
  if (replaces && is(site.tokens[from], T.Invalid, T.QuotedName, T.StringLiteral)) return 0;
  return replaces || inJson(site) ? 1 : MIN_PROGRESS;
}

/** Leaves out the broken entry of a list, so that the entries after it are still read. */
function droppingEntry(state: ParseState, site: ErrorSite): Edit | undefined {
  const { from, to } = entryAround(site);
  const isWhole = !site.tokens.slice(from, to).some((token) => is(token, T.Less, K.CASE, K.END, T.Invalid));
  if (from === 0 || !isWhole || !is(site.tokens[to], T.Comma)) return undefined;
  const edit = { from, to: to + 1, text: '' };
  return progressAfter(state, site, edit) >= MIN_PROGRESS ? edit : undefined;
}

/** The statement's tokens before `end`, with `edit` made. New tokens take the position of those they replace. */
function edited(site: ErrorSite, { from, to, text }: Edit, end: number): IToken[] {
  const place = site.tokens[from] ?? site.tokens[from - 1]!;
  const added = tokenize(text, inJson(site) ? 'json' : 'map').tokens.map(
    ({ image, tokenType, tokenTypeIdx }) => {
      return { ...place, image, tokenType, tokenTypeIdx };
    },
  );
  return site.tokens.slice(0, from).concat(added, site.tokens.slice(to, end));
}

function toDiagnostic(
  file: string,
  { tokens, index }: ErrorSite,
  { code, message, help, mark, edit }: Diagnosis,
): Diagnostic {
  const fixed =
    edit &&
    (edit.to > edit.from
      ? spanOf(file, tokens[edit.from]!, tokens[edit.to - 1])
      : endOf(spanOf(file, tokens[edit.from - 1]!)));
  const marked = tokens[mark ?? index] ?? tokens.at(-1);
  const at = (mark === undefined && fixed) || (marked ? spanOf(file, marked) : startOfFile(file));
  // An unclosed comment runs to the end of the file, and only its start is of interest.
  const shown = code === 'unclosed-comment' ? { ...at, endLine: at.line, endColumn: at.column + 2 } : at;
  return diagnosticOf(code, shown, message, help, fixed && { at: fixed, text: edit.text });
}

const FORMS: Partial<Record<string, string>> = {
  SOURCE:
    "SOURCE name, then any of TOPIC 'a', SCHEMAS 'glob', FORMAT, START, TYPE BY, PAYLOAD, KEY and ARCHIVE",
  EVENT: "EVENT Name [AS 'wire value'] (field TYPE [NOT NULL], …);",
  TABLE:
    'TABLE name (column TYPE [NOT NULL], …), then any of SOURCE, PARTITION BY, CLUSTER BY, UNIQUE, RETAIN, DROPPED, PUBLISH TO, RECORD, COMPATIBILITY, OWNER and COMMENT',
  INTO: 'INTO table;',
  FROM: "FROM types [UNNEST list AS name] [WHERE condition], then EMIT column = value, … or IGNORE or REJECT 'why'",
  FOR: 'FOR types SET column = value, …; or FOR types IGNORE field, …;',
  TEST: `TEST 'title' GIVEN EventType {"field": 1} EXPECT column = 1, …;`,
};

/** Describes a mistake, such as an unclosed quote, after which the tokens are too garbled for any repair. */
function describeGarbled({ found, previous, index, tooDeep }: ErrorSite): Diagnosis | undefined {
  if (tooDeep) {
    const message = `brackets are nested more than ${MAX_NESTING} deep`;
    return { code: 'nested-too-deeply', message, help: 'write it with fewer levels' };
  }
  if (is(found, T.UnclosedComment)) {
    return { code: 'unclosed-comment', message: 'this comment is never closed', help: 'end it with */' };
  }
  if (is(found, T.UnclosedQuote)) {
    const quote = found!.image[0]!;
    return {
      code: 'unclosed-quote',
      message: `this ${quote} is never closed`,
      help: `add the closing ${quote}`,
    };
  }
  if (is(previous, T.StringLiteral) && is(found, T.Word, T.NumberLiteral) && T.touches(previous!, found!)) {
    const help = "close it where it should end; an apostrophe inside a string is doubled, as in 'driver''s'";
    return {
      code: 'unclosed-quote',
      message: 'this string ends in the middle of a word',
      help,
      mark: index - 1,
    };
  }
  return undefined;
}

function describe(site: ErrorSite): Diagnosis {
  const { found, previous, expected, tokens } = site;
  if (found && is(found, T.StrayCharacter)) {
    const message = `${shown(found.image)} (${codePointName(found.image)}) has no meaning here`;
    return { code: 'stray-character', message, help: 'remove it; a name that holds it takes double quotes' };
  }
  if (is(found, T.WrongQuotes) && found!.image !== '""') {
    const help = `a string is written 'like this', and a name "like this"`;
    return { code: 'wrong-quotes', message: 'these quotes are not part of the language', help };
  }
  const atEnd = !found || is(found, T.Semicolon);
  const closing = atEnd ? unclosed(site) : undefined;
  if (closing) return { ...closing, edit: undefined };

  const form = FORMS[tokens[0]?.tokenType.name ?? ''];
  const help = inJson(site)
    ? 'write JSON, such as {"name": "text", "count": 3}'
    : form && `the form is ${form}`;
  if (atEnd) {
    const message = `expected ${expected}${previous ? ` after ${shown(previous.image)}` : ''}`;
    return { code: 'unexpected-token', message, help };
  }
  // The parser names only the last thing that it tried, and a list could as well have gone on.
  const couldGoOn = /^(`[;)\]}>]`|END)$/.test(expected) && previous;
  const message = couldGoOn
    ? `${shown(found.image)} cannot follow ${shown(previous.image)}`
    : `expected ${expected}, but found ${shown(found.image)}`;
  return { code: 'unexpected-token', message, help };
}
