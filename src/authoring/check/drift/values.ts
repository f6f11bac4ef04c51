// Compares what a table's rules make of messages with an outline of the earlier rules. It cannot know which messages
// come, so it fails only on what is sure to be lost, and lists every other change that could give another row.
import { groupBy } from '../../../base/collections.ts';
import { listed } from '../../../base/wording.ts';
import type { ChangeCode } from '../../../compiler/diagnostics/catalogue.ts';
import { madeSymbols } from '../../../model/lineage/symbols.ts';
import type { EventType, Rule, Source, Table } from '../../../model/plan.ts';
import {
  type KindOutline,
  outlineOf,
  type RuleOutline,
  type SourceOutline,
} from '../../../model/rule-outline.ts';
import { type ColumnIdentity, rulesFor } from '../../../model/rules.ts';
import type { Span } from '../../../model/span.ts';
import { leafPaths } from '../../../model/types.ts';
import {
  change,
  type Change,
  type Drift,
  finding,
  type Finding,
  keywordSpan,
  mergeDrifts,
} from '../finding.ts';
import { columnAt, columnLink } from './columns.ts';
import { typeLabel } from './flows.ts';
import { compareTopics } from './topics.ts';

/** One thing that has changed for one event type. Those that differ only in the type are reported together. */
interface TypeChange {
  code: ChangeCode;
  at: Span;
  label: string;
  /** The message, before the list of types. */
  text: string;
  type?: string | undefined;
  column?: string;
}

interface Comparison {
  table: Table;
  source: Source;
  leaves: { path: string[]; index: number; id: string | number }[];
}

/**
 * Adds to `known`, which is what the other comparisons have found in the table. `identify` gives a column of `table` the
 * identity that it has in `before`.
 */
export function withValueDrift(
  known: Drift,
  before: RuleOutline,
  table: Table,
  sources: Source[],
  identify: ColumnIdentity,
): Drift {
  const after = outlineOf(table, sources, identify);
  const leaves = table.columns.flatMap((column, index) =>
    leafPaths([column]).map((path) => ({ path, index, id: identify(path) })),
  );
  const earlierOf = (now: SourceOutline): SourceOutline | undefined => {
    const only = (some: RuleOutline, others: RuleOutline): SourceOutline[] =>
      some.sources.filter(({ name }) => others.sources.every((other) => other.name !== name));
    const isRenamed = only(before, after).length === 1 && only(after, before).length === 1;
    return (
      before.sources.find(({ name }) => name === now.name) ?? (isRenamed ? only(before, after)[0] : undefined)
    );
  };
  const pairs = after.sources.map((now) => ({
    now,
    old: earlierOf(now),
    source: sources.find(({ name }) => name === now.name)!,
  }));
  const gone = before.sources.filter((each) => pairs.every(({ old }) => old !== each));
  const remaps = pairs.some(({ now, old }) =>
    old?.kinds.some((kind) => sameKindIn(now, kind)?.whole !== kind.whole),
  );
  const changes = pairs
    .flatMap(({ old, now, source }) => (old ? compareKinds(old, now, { table, source, leaves }) : []))
    .filter((each) => !known.findings.some((found) => covers(found, each)));
  const drift = mergeDrifts([
    known,
    ...pairs.map(({ old, source }) => compareTopics(old, source, table)),
    ...gone.map((old) => compareTopics(old, undefined, table)),
    {
      findings: lostSymbols(before, table, identify),
      changes: grouped(table, changes),
      remapped: remaps ? [table.name] : [],
    },
  ]);
  // This last resort is why "no changes" means that no row can differ, whatever the parts of an outline miss.
  if (remaps && drift.findings.length + drift.changes.length === 0)
    drift.changes.push(
      change('rule-changed', table, keywordSpan(table), `the rules of ${table.name} have changed`),
    );
  return drift;
}

/** Whether the finding already tells of the change. */
function covers({ types = [], harms = [] }: Finding, { code, type, column }: TypeChange): boolean {
  if (type === undefined || !types.includes(type)) return false;
  return code === 'reading-changed' || harms.some((path) => path.length === 0 || path.join('.') === column);
}

function sameKindIn({ kinds }: SourceOutline, { type }: KindOutline): KindOutline | undefined {
  return (
    kinds.find((each) => each.type?.fullName === type?.fullName) ??
    kinds.find((each) => each.type?.name === type?.name) ??
    kinds.find((each) => each.type?.wireValues.some((value) => type?.wireValues.includes(value)))
  );
}

function compareKinds(old: SourceOutline, now: SourceOutline, comparison: Comparison): TypeChange[] {
  const { source } = comparison;
  const at = keywordSpan(source);
  const changes = source.types.flatMap((type, index) => {
    const kind = now.kinds[index + 1]!;
    return compareKind(sameKindIn(old, kind), kind, type, comparison);
  });
  const gone = old.kinds.flatMap((kind) => (sameKindIn(now, kind) ? [] : kind.type!));
  for (const type of gone) {
    const label = typeLabel({ source, type: { ...type, aliases: [] } });
    changes.push({
      code: 'reading-changed',
      at,
      label,
      type: type.name,
      text: `${source.name} no longer declares`,
    });
  }
  const isExplained = changes.length > 0 || old.kinds.length !== now.kinds.length;
  if (isExplained || old.kinds[0]!.whole === now.kinds[0]!.whole) return changes;
  return [
    { code: 'reading-changed', at, label: source.name, text: 'types are told apart in another way in' },
  ];
}

function compareKind(
  old: KindOutline | undefined,
  now: KindOutline,
  type: EventType,
  { table, source, leaves }: Comparison,
): TypeChange[] {
  if (old?.whole === now.whole) return [];
  const rules = rulesFor(table, source.name, type.name);
  const emits = rules.filter((rule) => rule.action === 'emit');
  const about = { label: typeLabel({ source, type }), type: type.name };
  // A type that begins to make rows is reported as `type-added`.
  if (emits.length > 0 && !old?.emits) return [];
  if (!old)
    return [
      {
        ...about,
        code: 'rule-changed',
        at: rules[0]?.at ?? type.at,
        text: 'no rows are made of the new type',
      },
    ];

  const changes: TypeChange[] = [];
  if (old.routing !== now.routing)
    changes.push({
      ...about,
      code: 'reading-changed',
      at: keywordSpan(source),
      text: 'the format, the order of its cells, the PAYLOAD, the TYPE BY or the name has changed for',
    });
  if (old.conditions !== now.conditions)
    changes.push({
      ...about,
      code: 'rule-changed',
      at: conditionAt(rules) ?? keywordSpan(table),
      text: 'the rules or their conditions have changed for',
    });
  // A column that is filled in only one version is reported as `column-added`, `column-filled` or `column-now-null`.
  for (const { path, index, id } of leaves) {
    if (!(id in old.columns && id in now.columns) || old.columns[id] === now.columns[id]) continue;
    const { value } = emits.map(({ fills }) => fills[index]!).find(({ by }) => by !== 'unset')!;
    const column = path.join('.');
    changes.push({
      ...about,
      code: 'expression-changed',
      at: value.at,
      column,
      text: `${column} has another expression for`,
    });
  }
  const fillsSame = Object.keys(old.columns).sort().join() === Object.keys(now.columns).sort().join();
  if (changes.length === 0 && fillsSame && old.fields !== now.fields)
    changes.push({
      ...about,
      code: 'reading-changed',
      at: type.at,
      text: 'a field that is read has another declaration in',
    });
  return changes;
}

function conditionAt(rules: Rule[]): Span | undefined {
  return (rules.find(({ where }) => where) ?? rules[0])?.at;
}

function grouped(table: Table, changes: TypeChange[]): Change[] {
  return [...groupBy(changes, ({ text, at }) => JSON.stringify([text, at.file, at.line])).values()].map(
    (group) => {
      const { code, at, text, column } = group[0]!;
      return {
        ...change(code, table, at, `${text} ${listed(group.map(({ label }) => label))}`),
        types: group.flatMap(({ type }) => type ?? []),
        columns: column === undefined ? [] : [column],
      };
    },
  );
}

function lostSymbols(before: RuleOutline, table: Table, identify: ColumnIdentity): Finding[] {
  const earlier = new Map(Object.entries(before.symbols));
  return madeSymbols(table).flatMap(({ path, declared, made }) => {
    const lost = (earlier.get(String(identify(path))) ?? []).filter(
      (each) => declared.includes(each) && !made.includes(each),
    );
    // A column that nothing fills any longer has a finding of its own.
    if (lost.length === 0 || made.length === 0) return [];
    return finding('symbol-not-made', table, columnAt(table, path), {
      message: `no rule gives ${[table.name, ...path].join('.')} the ${lost.length === 1 ? 'symbol' : 'symbols'} ${listed(lost)} any longer`,
      help: 'look for a rule that now sets another symbol or, if no new row should have it, pass --allow symbol-not-made',
      chain: [columnLink(table, path)],
      harms: [path],
      symbols: lost,
    });
  });
}
