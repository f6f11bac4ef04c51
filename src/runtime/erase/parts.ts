// Chooses what identifies a message beside its key and value. The same bytes may be somebody else's message, if its
// meaning lies in a header, in its topic or in its file's type. But a trace id in a header must not hide a retry.
import { getOrCompute } from '../../base/collections.ts';
import { readsTopic } from '../../compiler/topics.ts';
import { childrenOf, type Expr } from '../../model/expr.ts';
import type { Plan, Source } from '../../model/plan.ts';
import { expressionsOf } from '../../model/reads.ts';
import { fileContextOf, type Part, type RawMessage } from '../../tables/erasure/digests.ts';
import { headersHolding } from './containing.ts';

/** A key and a value this short, such as `{"id": 1}`, may mean something else in another topic or source. */
const SHORT_BYTES = 32;

function partsReadBy(expr: Expr): Part[] {
  if (expr.op === 'header') return [`header:${expr.name}`];
  return expr.op === 'meta' && expr.name === 'topic' ? ['name'] : childrenOf(expr).flatMap(partsReadBy);
}

function partsOfSource({ name, typeBy, types, payload }: Source, { tables }: Plan): Part[] {
  const expressions = tables
    .flatMap(({ mappings }) => mappings.filter(({ source }) => source === name))
    .flatMap(({ rules }) => rules)
    .flatMap((rule) => [
      ...expressionsOf(rule),
      ...(rule.action === 'emit' && rule.unnest ? [rule.unnest.list] : []),
    ]);
  if (typeBy.kind === 'expr') expressions.push(typeBy.expr);
  // In CloudEvents' binary mode the envelope is in the headers, and these two tell one event from another.
  const envelope: Part[] = payload?.path.join() === 'data' ? ['header:ce_source', 'header:ce_id'] : [];
  return [...expressions.flatMap(partsReadBy), ...envelope, ...(types.length > 1 ? (['type'] as const) : [])];
}

/** `containing` is the text that was searched for. A header that holds it says whose the message is. */
export function partsChooser(plan: Plan, containing: string | undefined): (message: RawMessage) => Part[] {
  const bySource = new Map<Source, Part[]>();
  const byTopic = new Map<string, Source[]>();
  return (message) => {
    const { name, key, value, headers } = message;
    const file = fileContextOf(headers);
    const sources = file
      ? plan.sources.filter((source) => source.name === file.source)
      : getOrCompute(byTopic, name, () => plan.sources.filter((source) => readsTopic(source, name)));
    const parts = sources.flatMap((source) =>
      getOrCompute(bySource, source, () => partsOfSource(source, plan)),
    );
    const named = containing === undefined ? [] : headersHolding(message, containing);
    // If the mappings do not say what matters, everything does.
    if (sources.length === 0) {
      parts.push('source', 'type');
      if (!file) named.push(...headers.map((header) => header.key));
    }
    if ((key?.length ?? 0) + (value?.length ?? 0) < SHORT_BYTES) parts.push('source');
    return [...new Set([...parts, ...named.map((header): Part => `header:${header}`)])].sort();
  };
}
