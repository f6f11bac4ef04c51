// What becomes of the samples' keys and headers. A dump may be all that is left of its topic, so its draft keeps them.
import { listed } from '../../base/wording.ts';
import { spellString } from '../../compiler/spelling.ts';
import { attributeIn } from '../../decode/payload/cloud-events.ts';
import { STRING } from '../../model/sql-types.ts';
import { isBinaryMode } from './envelope/open.ts';
import type { Gathered } from './inputs/gathered.ts';
import type { SourceDraft } from './source/draft.ts';
import { canSpell } from './spelling.ts';
import type { Extra } from './table/layout.ts';
import { wordsOf } from './words.ts';

const MAX_HEADER_COLUMNS = 20;
const OF_FRAMING = /^(?:__(?:key|value)_schema_id$|apicurio\.)/;
const MAY_BE_SECRET = /auth|token|secret|cookie|password|signature|api.?key/i;

/** Gives the columns to add, and notes what is left out. */
export function metadataColumns(
  { samples, dumpedTopics, notes }: Gathered,
  { source, selector }: SourceDraft,
): Extra[] {
  const isDump = dumpedTopics.size > 0;
  const met = samples.kept.flatMap((sample) => {
    const names = [...sample.headers.map(([name]) => name), ...sample.raw.headers.map(({ key }) => key)];
    return isBinaryMode(sample, source.payload?.path) ? names.filter((name) => !attributeIn(name)) : names;
  });
  const exprOf = (name: string): string => `header(${spellString(name)})`;
  const headers = [...new Set(met)].filter(
    (name) => !OF_FRAMING.test(name) && !selector?.expr?.includes(exprOf(name)),
  );
  const isFit = (name: string): boolean =>
    canSpell(name) && /^\p{L}/u.test(wordsOf(name).join('')) && !MAY_BE_SECRET.test(name);
  const kept = isDump ? headers.filter(isFit).slice(0, MAX_HEADER_COLUMNS) : [];
  const leftOut = headers.filter((name) => !kept.includes(name));
  if (leftOut.length > 0)
    notes.push(
      `Headers that reach no column: ${listed(leftOut)}. For one that is text, write ${exprOf(leftOut[0]!)}.`,
    );
  const hasKeys = samples.kept.some(({ hasKey }) => hasKey);
  if (hasKeys && !isDump)
    notes.push("The messages' keys reach no column. For a key that is text, write $key.");
  return [
    ...(hasKeys && isDump ? [{ names: [['key'], ['message', 'key']], type: STRING, expr: '$key' }] : []),
    ...kept.map((name) => ({
      names: [wordsOf(name), [...wordsOf(name), 'header']],
      type: STRING,
      expr: exprOf(name),
    })),
  ];
}
