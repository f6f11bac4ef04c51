// The entities that every project has: SQL types, functions and message metadata.
import { metaOf } from '../../../compiler/check/expr/scope.ts';
import { findFunction, FUNCTION_NAMES } from '../../../compiler/functions/catalogue.ts';
import type { MetaName } from '../../../model/expr.ts';
import type { Source } from '../../../model/plan.ts';
import { typeName } from '../../../model/types.ts';
import { hoverText, escapeMarkdown, type Entity } from './entity.ts';

const TYPE_NAMES =
  'STRING INT BIGINT DOUBLE BOOLEAN TIMESTAMPTZ DECIMAL FLOAT BYTES DATE TIME TIMESTAMP UUID JSON ENUM STRUCT MAP';

export const SQL_TYPES = TYPE_NAMES.split(' ').map((name): Entity => ({
  kind: 'type',
  name,
  spelling: name,
}));

export const FUNCTIONS = FUNCTION_NAMES.map((name): Entity => {
  const { description, examples } = findFunction(name)!;
  const shown = examples.map(([expression, result]) => `${expression}  -- ${result}`).join('\n');
  return { kind: 'function', name, spelling: name, describe: () => hoverText(shown || name, description) };
});

const META: Record<MetaName, string> = {
  key: "The message's key. An unframed number is read from text, unless its KEY type is followed by BINARY.",
  topic: "The topic's name, or the file's.",
  partition: "The message's partition.",
  offset: "The message's offset, or the record's number in its file.",
  timestamp: "Kafka's timestamp. NULL for a file.",
  type: "The name of the message's event type.",
  message: 'The whole message, with any envelope.',
  payload: 'The whole event, without its envelope.',
};

export function metaEntities(source: Source | undefined): Entity[] {
  return Object.entries(source ? metaOf(source) : {}).map(([key, { type }]): Entity => {
    const name = `$${key}`;
    const describe = (): string =>
      hoverText(`${name} ${typeName(type)}`, escapeMarkdown(META[key as MetaName]));
    return { kind: 'meta', name, spelling: name, detail: typeName(type), type, describe };
  });
}
