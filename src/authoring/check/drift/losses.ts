// Finds columns that an event type filled and would stop filling. This is how a producer's rename silently loses data.
import { groupBy } from '../../../base/collections.ts';
import { listed } from '../../../base/wording.ts';
import { spellFieldPath, spellName, spellType } from '../../../compiler/spelling.ts';
import { supplyIn, type Flow } from '../../../model/lineage/flows.ts';
import { isFilled, writtenAs, type Supply } from '../../../model/lineage/supply.ts';
import { type EmitRule, type Table, ENVELOPE } from '../../../model/plan.ts';
import type { Span } from '../../../model/span.ts';
import { fieldAt, type Field, structFields } from '../../../model/types.ts';
import { finding, type Finding, type ChainLink, type Texts } from '../finding.ts';
import { columnLink, sharedLeaves, type SharedLeaf } from './columns.ts';
import { fieldLink, goneText, mappingLink, markedText, successorOf } from './fields.ts';
import { pairedRules, typeLabel } from './flows.ts';

/** One column that one event type stops filling. */
export interface Loss {
  flow: Flow;
  /** The column's path. `was` is its path before any WAS. */
  path: string[];
  was: string[];
  at: Span;
  /** What the column gets in place of its value. */
  instead: 'null' | 'constant' | 'reject';
  /** The field that fed the column, if producers have stopped writing it. */
  field: string[] | undefined;
  successor: string[] | undefined;
  /** Whether the mapping still reads `field`. */
  isRead: boolean;
  /** The field that filled the column in the earlier version. */
  fedBy?: string[] | undefined;
  /** Whether the column may have been filled by name, from a field that is not known. */
  mayBeRenamed?: boolean;
  /** The envelope's field that filled the column, if a new field of the payload now hides it. */
  hidden?: string | undefined;
}

interface FlowDifferences {
  losses: Loss[];
  /** The paths that are newly filled. */
  gains: string[][];
}

export type FlowComparer = (earlier: Flow, flow: Flow) => FlowDifferences;

const OUTCOMES = {
  null: 'would now be NULL for',
  constant: 'would now hold only a default for',
  reject: 'cannot be filled, which would now reject every',
};

/** Returns a function that compares what a flow into `before` and a flow into `after` give each column. */
export function flowComparer(before: Table, after: Table): FlowComparer {
  const leaves = sharedLeaves(before.columns, after.columns);
  return (earlier, flow) => {
    const found: FlowDifferences = { losses: [], gains: [] };
    for (const [oldRules, rules] of pairedRules(earlier, flow)) {
      for (const leaf of leaves) {
        const old = supplyIn(earlier, oldRules, leaf.oldIndex, leaf.was.slice(1));
        const now = supplyIn(flow, rules, leaf.index, leaf.is.slice(1));
        if (isFilled(now) && !isFilled(old)) found.gains.push(leaf.is);
        const hidden = hiddenField(old, earlier, now, flow);
        if (hidden !== undefined)
          found.losses.push({ ...lossAt(flow, rules[0]!, leaf, now, earlier.written), hidden });
        if (isFilled(now) || !isFilled(old)) continue;
        const gone = goneField(old, earlier, flow);
        const loss = lossAt(flow, rules[0]!, leaf, now, earlier.written, gone);
        found.losses.push({ ...loss, fedBy: old.kind === 'event' ? old.field : undefined });
      }
    }
    return found;
  };
}

/** `now` is what the leaf gets, `before` the earlier fields, and `gone` a field that is not read now. */
export function lossAt(
  flow: Flow,
  rule: EmitRule,
  { was, is, index }: SharedLeaf,
  now: Supply,
  before: Field[],
  gone?: string[],
): Loss {
  const { value, by } = rule.fills[index]!;
  const field = now.kind === 'lost' ? now.field : gone;
  return {
    flow,
    path: is,
    was,
    at: now.kind === 'lost' ? now.at : by === 'unset' ? rule.at : value.at,
    instead: now.kind === 'lost' ? now.instead : 'null',
    field,
    isRead: now.kind === 'lost',
    successor: field && successorOf(field, before, flow.written),
  };
}

function hiddenField(old: Supply, earlier: Flow, now: Supply, { type }: Flow): string | undefined {
  const name = old.kind === 'event' ? old.field?.[0] : undefined;
  if (name === undefined || now.kind !== 'event' || now.field?.[0] !== name) return undefined;
  const isHidden = fieldAt(type.fields, [ENVELOPE, name]) && !type.envelopeFields.includes(name);
  return isHidden && earlier.type.envelopeFields.includes(name) ? name : undefined;
}

function goneField(old: Supply, earlier: Flow, flow: Flow): string[] | undefined {
  const field = old.kind === 'event' ? old.field : undefined;
  const wasThere = field && writtenAs(fieldAt(earlier.type.fields, field.slice(0, 1))!, earlier.written);
  return wasThere && !fieldAt(flow.written, field) ? field : undefined;
}

/** One finding for each column and cause, however many types share them. `origin` names a registered version. */
export function lossFindings(losses: Loss[], texts: Texts, origin?: string): Finding[] {
  const groups = groupBy(losses, ({ path, at, instead, field, successor, hidden }) =>
    JSON.stringify([path, at.file, at.line, instead, field, successor, hidden]),
  );
  return [...groups.values()].map((group) => {
    const { flow, path, was, at, instead, field, successor, hidden } = group[0]!;
    const flows = [...new Set(group.map((loss) => loss.flow))];
    const where = origin === undefined ? '' : ` in ${origin}`;
    let cause = field ? `${field.join('.')} is gone${where}` : 'no rule fills it';
    if (hidden !== undefined) cause = `the payload's new field ${hidden} hides the envelope's`;
    const fields: ChainLink[] = field
      ? flows.map(({ type }) => fieldLink(type, goneText(field, successor) + where, successor ?? [], texts))
      : [];
    return finding('column-now-null', flow.table, at, {
      message: `${path.join('.')} ${OUTCOMES[instead]} ${listed(flows.map(typeLabel))}: ${cause}`,
      help: helpWith(group[0]!, flows, markedText(at, texts), origin !== undefined),
      chain: [...fields, mappingLink(at, texts), columnLink(flow.table, path)],
      harms: [path, was],
      types: group.map((loss) => loss.flow.type.name),
    });
  });
}

/** `marked` is the mapping's text at the loss. `isRemote` says that the change is only in the registry so far. */
function helpWith(loss: Loss, flows: Flow[], marked: string, isRemote: boolean): string {
  const { flow, field, successor } = loss;
  const accept = 'pass --allow column-now-null';
  if (loss.hidden !== undefined)
    return `read the envelope's as $envelope.${spellName(loss.hidden)} or, if the payload's is meant, ${accept}`;
  if (field === undefined && loss.mayBeRenamed)
    return `if a producer has renamed its field, SET it from the new one (--against can suggest which), or ${accept}`;
  if (field === undefined) return `fill it again or, if that is meant, ${accept}`;
  if (successor === undefined)
    return `ask the producer to keep it, fill the column from another field, or ${accept}`;
  const isAliased = fieldAt(flow.written, successor)?.aliases?.includes(field.at(-1)!);
  const value = isAliased
    ? spellFieldPath(successor)
    : `coalesce(${spellFieldPath(successor)}, ${spellFieldPath(field)})`;
  let first = '';
  if (isRemote) first = 'run `eventfold schemas pull`, and ';
  else if (!isAliased && !fieldAt(flow.type.fields, field))
    first = 'keep the old version too, since old messages have the old name, and ';
  const isNamed = marked.endsWith(spellName(field.at(-1)!));
  const item = isNamed ? undefined : itemFor(loss, flows, value);
  const edit = item ? `write ${item}` : `fill it from ${value} in place of ${spellFieldPath(field)}`;
  return `if it was renamed to ${successor.join('.')}, ${first}${edit}`;
}

/** The text to suggest for a column that was filled by name. */
function itemFor({ flow, path }: Loss, flows: Flow[], value: string): string | undefined {
  const item = `${spellName(path.at(-1)!)} = ${value}`;
  if (path.length === 1)
    return `FOR ${flows.map(({ type }) => spellType(type.name)).join(', ')} SET ${item};`;
  const isBlock = flow.table.columns.find(({ name }) => name === path[0])?.role === 'block';
  return isBlock && path.length === 2 ? `${spellName(path[0]!)}<${item}, ...>` : undefined;
}

/**
 * A mapping that reads only a field's new name loses the messages that are still written with the old one. They are
 * expected only while the project keeps the version that was current.
 */
export function olderLosses(earlier: Flow, flow: Flow, compare: FlowComparer): Loss[] {
  const namesIn = (version: { fields: { name: string }[] } | undefined): string | undefined =>
    version?.fields.map(({ name }) => name).join('\0');
  const wasCurrent = namesIn(earlier.type.versions.at(-1));
  const isKept = flow.type.versions.slice(0, -1).some((version) => namesIn(version) === wasCurrent);
  const envelopeOf = ({ written }: Flow): string | undefined =>
    namesIn({ fields: structFields(fieldAt(written, [ENVELOPE])?.type ?? { kind: 'json' }) });
  const keepsEnvelope = flow.type.currentEnvelope && envelopeOf(flow) !== envelopeOf(earlier);
  return isKept || keepsEnvelope
    ? compare(earlier, { ...flow, written: earlier.written }).losses.filter(({ isRead }) => isRead)
    : [];
}

export function olderFindings(losses: Loss[], texts: Texts): Finding[] {
  const groups = groupBy(losses, ({ path, at, field }) => JSON.stringify([path, at, field]));
  return [...groups.values()].map((group) => {
    const { flow, path, was, at, field, fedBy } = group[0]!;
    const types = listed([...new Set(group.map((loss) => typeLabel(loss.flow)))]);
    return finding('column-now-null', flow.table, at, {
      message: `${path.join('.')} would no longer be filled for the earlier version of ${types}, which has no ${field!.join('.')}`,
      help: `while its messages still come, write coalesce(${spellFieldPath(field!)}, ${fedBy ? spellFieldPath(fedBy) : '…'})`,
      chain: [mappingLink(at, texts), columnLink(flow.table, path)],
      harms: [path, was],
      types: group.map((loss) => loss.flow.type.name),
    });
  });
}
