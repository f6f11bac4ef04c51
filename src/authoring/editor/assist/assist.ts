// Completion, hover and definition for map files. Offsets are into the project's text of the file.
import type { IToken } from 'chevrotain';
import * as T from '../../../../grammar/tokens.ts';
import type { CompiledProject } from '../../../compiler/project/compile-project.ts';
import { spellString } from '../../../compiler/spelling.ts';
import { findByName } from '../../../model/names.ts';
import { nameOf, patternsOf, cursorAt, type Cursor, type CursorWord } from './cursor.ts';
import { keywords, type Entity, type StatementContext } from './entity.ts';
import { inEvent, inSource, inTable } from './in-declaration.ts';
import { eventEntities, inRule, inTest, typesMatching } from './in-rule.ts';
import { eventEntity, tableEntity } from './plan-entities.ts';

const { K, is } = T;

interface Candidates {
  /** The word at the cursor, which names an entity or is to be replaced by one. */
  word: CursorWord;
  entities: Entity[];
}

function contextOf(
  project: CompiledProject,
  file: string,
  { above, before, statement }: Cursor,
): StatementContext {
  const { tables, sources } = project.plan;
  const lastNamed = <Part extends { name: string }>(
    parts: Part[],
    opens: (first: IToken | undefined) => boolean,
  ): Part | undefined => {
    const name = [...above, statement].findLast(([first]) => opens(first))?.[1];
    if (name) return findByName(parts, nameOf(name), (part) => part.name);
    return parts.length === 1 ? parts[0] : undefined;
  };
  const source = lastNamed(sources, (first) => is(first, K.SOURCE));
  const table = is(before[0], K.SOURCE, K.EVENT)
    ? undefined
    : lastNamed(tables, (first) => is(first, K.TABLE, K.INTO));
  const own = table ? sources.filter(({ name }) => table.sources.includes(name)) : [];
  return { project, file, table, sources: own.length > 0 ? own : source ? [source] : sources };
}

/** Where an event type is expected, the word is the whole pattern, with its dots and stars. Undefined anywhere else. */
function atEventType({ word, before, statement }: Cursor, context: StatementContext): Candidates | undefined {
  const from = is(before[0], K.FROM, K.FOR) ? 1 : is(before[0], K.TEST) && is(before[2], K.GIVEN) ? 3 : 0;
  const { patterns, next } = patternsOf(before, from);
  const last = patterns.at(-1);
  if (from === 0 || next < before.length) return undefined;
  if (last && last.end < word.start && !is(before.at(-1), T.Comma)) return undefined;
  const whole = patternsOf(statement, from).patterns.find(
    ({ start, end }) => start <= word.start && word.start <= end,
  );
  const entities = [...eventEntities(context), ...(from === 3 ? keywords('MESSAGE') : [])];
  if (!whole) return { word, entities };
  const matched = typesMatching(whole, context);
  const written =
    matched.length > 0 ? [{ ...eventEntity(whole.text, matched, whole.text), spelling: '' }] : [];
  return {
    word: { ...word, start: whole.start, end: whole.end, text: whole.text },
    entities: [...written, ...entities],
  };
}

function entitiesAt(cursor: Cursor, context: StatementContext): Entity[] {
  const [first, second] = cursor.before;
  if (!first) return keywords('FROM, FOR, TEST, TABLE, INTO, SOURCE, EVENT');
  if (is(first, K.FROM, K.FOR)) return inRule(cursor.before, context);
  if (is(first, K.TEST)) return inTest(cursor.before, context);
  if (is(first, K.TABLE)) return inTable(cursor, context);
  if (is(first, K.EVENT)) return inEvent(cursor, context);
  if (is(first, K.SOURCE)) return inSource(cursor, context);
  return is(first, K.INTO) && !second ? context.project.plan.tables.map(tableEntity) : [];
}

function lookAt(project: CompiledProject, file: string, offset: number): Candidates | undefined {
  const cursor = cursorAt(project.texts.get(file) ?? '', offset);
  if (!cursor) return undefined;
  const context = contextOf(project, file, cursor);
  const found = atEventType(cursor, context) ?? { word: cursor.word, entities: entitiesAt(cursor, context) };
  if (found.word.quote !== "'") return found;
  // Inside a string, only an enum's symbols are offered.
  const symbols = found.entities.filter(({ kind }) => kind === 'symbol');
  return {
    ...found,
    entities: symbols.map((each) => ({ ...each, spelling: spellString(each.name) })),
  };
}

/** What may be typed at the offset, the likeliest first. The editor narrows it down by what is typed so far. */
export function completionsAt(
  project: CompiledProject,
  file: string,
  offset: number,
): Candidates | undefined {
  const found = lookAt(project, file, offset);
  return found && { ...found, entities: found.entities.filter(({ spelling }) => spelling !== '') };
}

/** What the word at the offset names. */
export function entityAt(
  project: CompiledProject,
  file: string,
  offset: number,
): { word: CursorWord; entity: Entity } | undefined {
  const found = lookAt(project, file, offset);
  if (!found) return undefined;
  const { word, entities } = found;
  const isCall = /^\s*\(/.test(project.texts.get(file)!.slice(word.end, word.end + 20));
  const fitting = entities.filter(({ kind }) => (kind === 'function' ? isCall : !isCall || kind !== 'field'));
  const entity = findByName(fitting, word.text, ({ kind, name }) =>
    kind === 'keyword' ? name.split(' ')[0]! : name,
  );
  return entity && { word, entity };
}
