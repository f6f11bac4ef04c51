// Drafts the SOURCE: how a message's type is told, and an EVENT for each type that no schema describes.
import { groupBy } from '../../../base/collections.ts';
import { counted, listed } from '../../../base/wording.ts';
import { spellFieldPath, spellName, spellString, spellType } from '../../../compiler/spelling.ts';
import type { JsonObject } from '../../../decode/json/document.ts';
import { CLOUD_EVENT_DATA } from '../../../decode/payload/cloud-events.ts';
import { typeNamesOf } from '../../../decode/type-names.ts';
import { UserError } from '../../../model/errors.ts';
import { UNDECLARED, type Source, ENVELOPE } from '../../../model/plan.ts';
import type { SchemaFile } from '../../../schemas/language.ts';
import { selectorOfExpression, sourceOf } from '../compile-draft.ts';
import { isChangeEvent, type FoundEnvelope } from '../envelope/find.ts';
import { spellPayload } from '../envelope/open.ts';
import type { Sample, Gathered, InferOptions } from '../inputs/gathered.ts';
import { globsInPlace, readFolder, type ChosenSchemas } from '../inputs/schema-folder.ts';
import { canSpell } from '../spelling.ts';
import { Namer } from '../words.ts';
import { formatClause, topicClause, topicsOf } from './clauses.ts';
import { declareEnvelope, declareEvents, declareFolderFields, type TypedSample } from './events.ts';
import { joinedSelector, schemaTypeSelector, typeFinder } from './match-schemas.ts';
import {
  FILE_NAME,
  findTypeSelectors,
  WRAPPER,
  type TypeSelector,
  valueAt,
  withPartialField,
} from './type-by-samples.ts';
import { constantField, envelopeField, hidesEnvelope, withoutUnnamed } from './type-by-schemas.ts';

export interface SourceDraft {
  source: Source;
  /** The given folders, without the schemas that turned out not to be events. */
  folders: ChosenSchemas[];
  files: SchemaFile[];
  /** How a message's type is found. Undefined if its schema tells the type, or there is only one. */
  selector: TypeSelector | undefined;
  /** The expression for a column that keeps what no other can: `$message` or `$payload`. */
  whole: string | undefined;
  /** The rules that go before all others. */
  firstRules: string[];
  /** The SOURCE and EVENT statements, with these SCHEMAS globs. */
  textWith(globs: string[]): string;
}

/** The type of a deletion from an outbox, which tells of no event. */
const DELETION = 'OutboxRowDeleted';

function selectorOfSamples(samples: Sample[], topics: string[]): TypeSelector | undefined {
  if (samples.length > 0 && samples.every(({ json }) => isChangeEvent(json))) {
    const byTable = selectorOfExpression('source.table');
    return new Set(samples.map(byTable.valueOf)).size > 1 ? byTable : undefined;
  }
  const selectors = samples.length > 0 ? findTypeSelectors(samples) : [];
  if (selectors[0] === FILE_NAME && samples.every(({ from }) => topics.includes(from)))
    return selectorOfExpression('$topic');
  const extended = selectors[0]?.expr === undefined ? undefined : withPartialField(selectors, samples);
  return extended ?? (selectors.length > 1 ? joinedSelector(selectors, '/') : selectors[0]);
}

/** The envelope's field, unless it is always the same and the payloads differ by one of their own. */
function selectorOfEnvelope({ path, typePath }: FoundEnvelope, samples: Sample[]): TypeSelector | undefined {
  if (!typePath) return undefined;
  const selector = selectorOfExpression(spellFieldPath([ENVELOPE, ...typePath]));
  const isConstant = samples.length > 1 && new Set(samples.map(selector.valueOf)).size === 1;
  if (isConstant && path.join() !== CLOUD_EVENT_DATA) {
    const inner = selectorOfSamples(samples, []);
    if (inner?.expr && new Set(samples.map(inner.valueOf)).size > 1) return inner;
  }
  // A payload may well come to have a `type` of its own, but hardly an `after.type`.
  const isPlain = typePath.length > 1 && !samples.some(({ json }) => Object.hasOwn(json, typePath[0]!));
  return isPlain ? { ...selector, expr: spellFieldPath(typePath) } : selector;
}

function typed(samples: Sample[], selector: TypeSelector | undefined): TypedSample[] {
  const names = new Set(samples.map(({ name }) => name));
  const onlyName = (names.size === 1 && samples[0]!.name) || 'Event';
  return samples.flatMap((sample) => {
    const value = selector ? selector.valueOf(sample) : onlyName;
    if (value === undefined || (value !== '' && !canSpell(value))) return [];
    const body = selector === WRAPPER ? (sample.json[value] as JsonObject) : sample.json;
    return [
      {
        value,
        body,
        isText: sample.format === 'csv',
        declared: sample.declared,
        isOpaque: sample.isOpaque === true,
      },
    ];
  });
}

/** Finds the samples' type names that no schema has. Each is another spelling, which gets an alias, or a new type. */
function besideSchemas(
  samples: TypedSample[],
  described: Source,
  files: SchemaFile[],
): { aliases: string[]; unknown: TypedSample[] } {
  const names = typeNamesOf(described);
  const find = typeFinder(described.types, files);
  const unmatched = [...groupBy(samples, ({ value }) => value)].filter(([value]) => !names.onWire(value));
  const unmatchedValues = unmatched.map(([value]) => value);
  const spelled = [...groupBy(unmatchedValues, find)];
  return {
    aliases: spelled.flatMap(([type, values]) =>
      type ? `EVENT ${spellType(type.name)} AS ${values.map(spellString).join(', ')};` : [],
    ),
    unknown: unmatched.flatMap(([value, own]) => (find(value) ? [] : own)),
  };
}

/** What is known of the events. Under an envelope, `samples` are the events inside the messages. */
export interface Studied {
  folders: ChosenSchemas[];
  envelope: FoundEnvelope | undefined;
  samples: Sample[];
}

export function draftSource(
  options: InferOptions,
  gathered: Gathered,
  studied: Studied,
  mapPath: string,
): SourceDraft {
  const { projectDir, typeBy: given } = options;
  const { notes, folderValues } = gathered;
  const { envelope } = studied;
  const { operationPath } = envelope ?? {};
  let { folders } = studied;
  const topics = topicsOf(options.topics, gathered);
  const isDeletion = ({ json }: Sample): boolean =>
    !!operationPath && valueAt(json[ENVELOPE], operationPath) === 'd';
  const samples = studied.samples.filter((sample) => !sample.isDescribed && !isDeletion(sample));
  // With no plain message on the topics, every message names its schema.
  const isFramed = options.kafka !== undefined && samples.length === 0;
  const files = folders.flatMap((folder) => readFolder(folder).files);
  const givenUnion = /^\s*UNION\s+(.+)/is.exec(given ?? '')?.[1];
  const union =
    given === undefined
      ? envelope
        ? undefined
        : envelopeField(files)
      : givenUnion?.replaceAll('"', '').trim();
  const constant = given === undefined && !union && !isFramed ? constantField(files) : undefined;
  const expr = constant ? spellFieldPath(constant) : union ? undefined : given;
  let selector = expr === undefined ? undefined : selectorOfExpression(expr);
  if (envelope) selector ??= selectorOfEnvelope(envelope, samples);
  if (union && folders.length === 0)
    throw new UserError('TYPE BY UNION needs schemas', 'give them beside the samples');
  if (constant) {
    const narrowed = folders.map((folder) => withoutUnnamed(folder, constant));
    const leftOut = narrowed.flatMap((each) => each.leftOut);
    folders = narrowed.map(({ folder }) => folder);
    if (leftOut.length > 0)
      notes.push(`Left out, since they fix no value for ${expr} and so are no events: ${listed(leftOut)}.`);
  }

  let events: string[] = [];
  const textWith = (globs: string[]): string => {
    let typeBy = union ? `UNION ${spellName(union)}` : selector?.expr;
    if (operationPath && typeBy)
      typeBy = `if(${spellFieldPath([ENVELOPE, ...operationPath])} = 'd', '${DELETION}', ${typeBy})`;
    const clauses = [
      `SOURCE ${spellName(options.table)}`,
      ...topicClause(options.topics, gathered),
      globs.length > 0 && `SCHEMAS ${globs.map(spellString).join(', ')}`,
      ...formatClause(gathered),
      envelope && `PAYLOAD ${spellPayload(envelope.path)}`,
      typeBy && `TYPE BY ${typeBy}`,
      '-- Keeps each message as it came, for `eventfold rebuild`. It holds what the mappings leave out or mask.',
      'ARCHIVE',
    ];
    const gap = events.some((event) => event.includes('\n')) ? '\n\n' : '\n';
    return [`${clauses.filter(Boolean).join('\n')};`, events.join(gap)].filter(Boolean).join('\n\n');
  };
  const globs = globsInPlace(folders, projectDir);
  const compiled = (): Source => sourceOf(projectDir, mapPath, textWith(globs));

  const { described, describesEnvelope } = describedBy(
    projectDir,
    mapPath,
    textWith(globs),
    folders.length > 0,
  );
  if (!described) selector ??= selectorOfSamples(samples, topics);
  else if (!union && samples.length > 0) {
    const linking =
      described.types.length > 1 ? schemaTypeSelector(samples, described.types, files) : undefined;
    // On a topic, the plain messages beside the framed ones are events of other types.
    const found = options.topics.length > 0 ? selectorOfSamples(samples, topics) : undefined;
    selector ??= linking ?? (found?.path ? found : undefined);
  }
  const own = described && !selector ? [] : typed(samples, selector);
  const { aliases, unknown } = described
    ? besideSchemas(own, described, files)
    : { aliases: [], unknown: own };
  if (!described && unknown.length === 0) {
    if (samples.length === 0)
      throw new UserError('the schemas describe no event', 'give schemas of records, objects or messages');
    throw new UserError(
      `${selector?.expr} gives no type for any of the ${counted(samples.length, 'event')}`,
      'check --type-by against one of them',
    );
  }
  const cellsInCommon =
    gathered.delimiter === undefined ? undefined : Number(/\d+$/.exec(selector?.expr ?? '')?.[0] ?? 0);
  // Beside schemas, bytes that none of them is named for say nothing of a type's fields.
  const declarable = unknown.filter(({ isOpaque }) => !(isOpaque && described));
  const declared = declareEvents(
    declarable,
    new Namer(described?.types.map(({ name }) => name)),
    cellsInCommon,
  );
  const inEnvelope = describesEnvelope
    ? []
    : declareEnvelope(
        typed(studied.samples, { ...FILE_NAME, valueOf: () => '' }),
        operationPath !== undefined,
      );
  const deletion = operationPath && selector?.expr ? [`EVENT ${DELETION} ();`] : [];
  // Under an envelope, a field of `EVENT *` may be the envelope's.
  const isShortened = !described && (!envelope?.path.length || declared.openness === 'large');
  const statementsOf = (own: string[]): string[] => [...inEnvelope, ...aliases, ...own, ...deletion];
  events = statementsOf(cellsInCommon === undefined ? declared.statements : declared.shortened);
  if (selector === FILE_NAME)
    notes.push(
      'Nothing in the events names their type, so each has that of its file. On a topic they need a TYPE BY.',
    );
  if (declared.openness === 'large')
    notes.push(
      'The events have too many fields to read a list of, so only the commonest have columns. One JSON column holds them all.',
    );

  let source = compiled();
  const folderEvents = declareFolderFields(folderValues, source.types);
  events.push(...folderEvents);
  if (folderEvents.length > 0) source = compiled();
  // Beside a TYPE BY, `EVENT *` adds a type for undeclared events, which needs no place in the table.
  source = { ...source, types: source.types.filter(({ name }) => name !== UNDECLARED && name !== DELETION) };
  if (isShortened) events = [...statementsOf(declared.shortened), ...folderEvents];
  const hidesFields = declared.openness !== undefined || (union !== undefined && hidesEnvelope(files, union));
  const whole = hidesFields ? (envelope ? '$payload' : '$message') : undefined;
  const firstRules = deletion.map(
    () => `-- An outbox's rows are deleted once they have been read.\nFROM ${DELETION} IGNORE;`,
  );
  return { source, folders, files, selector, whole, firstRules, textWith };
}

/** The source with the types that its schemas describe, if there are any. An envelope alone is none. */
function describedBy(
  projectDir: string,
  mapPath: string,
  text: string,
  hasSchemas: boolean,
): { described: Source | undefined; describesEnvelope: boolean } {
  if (!hasSchemas) return { described: undefined, describesEnvelope: false };
  const source = sourceOf(projectDir, mapPath, `${text}\nEVENT "no schema's type" ();`);
  const types = source.types.filter(({ versions }) => versions.length > 0);
  return {
    described: types.length > 0 ? { ...source, types } : undefined,
    describesEnvelope: !!source.payload?.envelopes.length,
  };
}
