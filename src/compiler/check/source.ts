// Checks each SOURCE, with the EVENT statements below it.
import { messageOf } from '../../model/errors.ts';
import { BINARY_KEYS, type Source } from '../../model/plan.ts';
import { fileAndLine } from '../../model/span.ts';
import { typeName, type SqlType } from '../../model/types.ts';
import type { SchemaFile } from '../../schemas/language.ts';
import { loadRe2 } from '../functions/support/re2.ts';
import { abbreviationProblem } from '../functions/support/zone-abbreviations.ts';
import type {
  BrokenStatement,
  EventStatement,
  MapFile,
  SourceStatement,
  StringSyntax,
} from '../syntax/ast.ts';
import { TOPIC_NAME } from '../topics.ts';
import { checkBareBodies, ownSchemasOf } from './bare-bodies.ts';
import type { CheckedSource, CheckContext } from './context.ts';
import { checkDelimited } from './delimited.ts';
import { checkEvents } from './events.ts';
import { resolveType } from './expr/resolve-type.ts';
import { checkPayload } from './payload.ts';
import type { Report } from './reporter.ts';
import { checkPeriod } from './retention.ts';
import { patternOf, readSchemas } from './schema-files.ts';
import { addSchemaTypes } from './schema-types.ts';
import { checkArchiveName } from './table-names.ts';
import { checkTypeBy } from './type-by.ts';

type Declaration = { statement: SourceStatement; events: (EventStatement | BrokenStatement)[] };

export function checkSources(maps: MapFile[], context: CheckContext): CheckedSource[] {
  const byName = new Map<string, CheckedSource>();
  for (const declaration of maps.flatMap((map) => declarationsIn(map, context))) {
    const checked = checkSource(declaration, context);
    const { name } = declaration.statement;
    const earlier = byName.get(name.text.toLowerCase());
    if (earlier === undefined) byName.set(name.text.toLowerCase(), checked);
    else {
      earlier.incomplete = true;
      const message = `the source ${earlier.source.name} is already declared, at ${fileAndLine(earlier.source.at)}`;
      context.report('duplicate-source', name.at, message, 'rename one of them, or merge the two');
    }
  }
  return [...byName.values()];
}

function declarationsIn({ statements }: MapFile, context: CheckContext): Declaration[] {
  const declarations: Declaration[] = [];
  let events: Declaration['events'] | undefined;
  for (const statement of statements) {
    if (statement.kind === 'source') {
      declarations.push({ statement, events: (events = []) });
    } else if (statement.kind === 'broken') {
      if (statement.keyword === 'source') events = [];
      else if (statement.keyword === 'event' || statement.keyword === undefined)
        (events ??= []).push(statement);
    } else if (statement.kind === 'event') {
      if (events === undefined) {
        const help = 'move it below the SOURCE whose messages it describes';
        context.report(
          'event-without-source',
          statement.at,
          'this EVENT has no SOURCE above it in its file',
          help,
        );
        context.hasOrphanEvents = true;
      }
      (events ??= []).push(statement);
    }
  }
  return declarations;
}

function checkSource({ statement, events }: Declaration, context: CheckContext): CheckedSource {
  const key = checkKey(statement, context);
  const { archive } = statement;
  if (archive) checkArchiveName(statement.name, context.report);
  const source: Source = {
    name: statement.name.text,
    topics: checkTopics(statement, context.report),
    start: checkStart(statement, context.report),
    format: statement.format?.value,
    schemas: (statement.schemas ?? []).map((glob) => patternOf(glob)),
    typeBy: { kind: 'schema' },
    key: key.type,
    ...(key.isBinary && { keyIsBinary: true }),
    ...(archive && {
      archive: { days: archive.period && checkPeriod(archive.period, 'ARCHIVE', context.report) },
    }),
    types: [],
    commonFields: [],
    at: statement.at,
  };
  const checked: CheckedSource = {
    source,
    statement,
    incomplete: context.hasOrphanEvents,
    invalid: new Set(),
    otherRecords: new Set(),
  };
  addSchemaTypes(checked, key.file?.path, context);
  checkEvents(checked, events, context);
  const payload = checkPayload(checked, context);
  if (payload) source.payload = payload;
  source.typeBy = checkTypeBy(checked, context);
  const delimiter = checkDelimited(checked, context);
  if (delimiter !== undefined) source.delimiter = delimiter;
  const ownSchemas = ownSchemasOf(checked);
  if (ownSchemas) source.ownSchemas = ownSchemas;
  const bare = checkBareBodies(checked, key.file, context);
  if (bare) source.bare = bare;

  if (key.failed) for (const type of source.types) checked.invalid.add(type);
  if (source.types.length === 0 && !checked.incomplete) {
    checked.incomplete = true;
    context.report(
      'no-event-types',
      statement.name.at,
      `the source ${source.name} has no event types`,
      "give it schemas that have records, with SCHEMAS 'schemas/*.avsc', or declare one below it: EVENT Name (field TYPE, …);",
    );
  }
  return checked;
}

function checkKey(
  { key }: SourceStatement,
  context: CheckContext,
): { type?: SqlType; file?: SchemaFile; isBinary?: boolean; failed: boolean } {
  if (key === undefined) return { failed: false };
  if (key.kind === 'type') {
    const type = resolveType(key.type, context.report);
    if (type && key.binary && !BINARY_KEYS[type.kind]) {
      const message = `BINARY is for a key of INT, BIGINT, FLOAT or DOUBLE, and this is ${typeName(type)}`;
      context.report(
        'invalid-data-type',
        key.binary.at,
        message,
        "remove BINARY; for a key's bytes as they are, write KEY BYTES",
      );
    }
    return { type, isBinary: key.binary !== undefined, failed: type === undefined };
  }
  // The last file is the current version. If it has several messages, the key is the first.
  const { files } = readSchemas([key.path], context);
  const file = files.find(({ path }) => path === files.at(-1)!.path);
  return { type: file?.type, file, failed: file === undefined };
}

const TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d{1,3})?)?(?: ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?))?)?$/i;

function checkTopics({ topics, topicMatching }: SourceStatement, report: Report): Source['topics'] {
  if (topicMatching !== undefined) {
    try {
      loadRe2().compile(topicMatching.value);
    } catch (error) {
      const help = "it is a regular expression for the whole name, such as 'rides\\..*'";
      report('bad-topic', topicMatching.at, `this is not a topic pattern: ${messageOf(error)}`, help);
    }
    return { matching: topicMatching.value };
  }
  if (topics === undefined) return undefined;
  for (const topic of topics) {
    if (!TOPIC_NAME.test(topic.value))
      report('bad-topic', topic.at, `'${topic.value}' is not a Kafka topic name`, helpWithTopic(topic));
  }
  return { names: [...new Set(topics.map((topic) => topic.value))] };
}

function helpWithTopic({ value }: StringSyntax): string {
  if (value.includes('*')) return `for a pattern, write TOPIC MATCHING '${value.replace(/\.?\*/g, '.*')}'`;
  if (value.includes(',')) return `quote each topic: TOPIC '${value.split(/\s*,\s*/).join("', '")}'`;
  return 'a topic name has 1 to 249 of the characters a-z A-Z 0-9 . _ -';
}

function checkStart({ start = 'earliest' }: SourceStatement, report: Report): Source['start'] {
  if (typeof start === 'string') return start;
  const epochMs = epochMsOf(start.value);
  if (epochMs !== undefined) return { epochMs };
  const word = start.value.toUpperCase();
  if (word === 'EARLIEST' || word === 'LATEST') {
    const fix = { at: start.at, text: word };
    report('bad-start', start.at, `'${start.value}' is not a time`, `write ${word} without quotes`, fix);
  } else {
    const help =
      "write it like '2026-01-31' or '2026-01-31 09:30:00', which are UTC, or '2026-01-31 09:30:00+01:00'";
    const problem = /\d [a-z][\w/]+$/i.test(start.value.replace(/ UTC$/i, ''))
      ? "START takes an offset, and not a time zone's name"
      : `'${start.value}' is not a time from 1970 on`;
    report('bad-start', start.at, abbreviationProblem(start.value) ?? problem, help);
  }
  return 'earliest';
}

function epochMsOf(text: string): number | undefined {
  const [, date, minutes = '00:00', seconds = ':00', zoneHours = '+00', zoneMinutes = '00'] =
    TIME.exec(text.trim()) ?? [];
  const epochMs = Date.parse(`${date}T${minutes}${seconds}${zoneHours}:${zoneMinutes}`);
  if (date === undefined || !(epochMs >= 0)) return undefined;
  // Date.parse rolls 30 February over into March.
  return new Date(date).toISOString().startsWith(date) ? epochMs : undefined;
}
