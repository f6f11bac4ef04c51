// Rules that can no longer apply, because what they test is gone.
import { fieldLink, goneText, mappingLink, spelled, successorOf } from './fields.ts';
import { finding, type Finding, type Version } from './finding.ts';
import { typeLabel, type Flow } from './flows.ts';
import { supplyOf, type Supply } from './supply.ts';

/** A rule whose WHERE or UNNEST needs a field that is gone makes no rows, and so may the whole type. */
function lostCondition({ type, written, emits }: Flow): (Supply & { kind: 'lost' }) | undefined {
  const lost = emits.map(({ where, unnest }) =>
    [unnest?.list, where]
      .map((expr) => expr && supplyOf(expr, [], { declared: type.fields, written, unnest }))
      .find((supply) => supply?.kind === 'lost' && supply.instead !== 'constant'),
  );
  return lost.every(Boolean) && lost[0]?.kind === 'lost' ? lost[0] : undefined;
}

/** The finding for a type whose rules can no longer apply, if they could before. */
export function starvedFinding(
  earlier: Flow,
  flow: Flow,
  texts: Version['texts'],
  origin?: string,
): Finding | undefined {
  const lost = lostCondition(flow);
  if (lost === undefined || lostCondition(earlier)) return undefined;
  const { field, at } = lost;
  const successor = successorOf(field, earlier.written, flow.written);
  const where = origin === undefined ? '' : ` in ${origin}`;
  return finding('type-not-emitted', flow.table, at, {
    message: `${flow.table.name} would get no rows from ${typeLabel(flow)}: its rule needs ${field.join('.')}, which is gone${where}`,
    help: successor
      ? `if it was renamed to ${successor.join('.')}, write coalesce(${spelled(successor)}, ${spelled(field)})`
      : 'ask the producer to keep it, or let the rule do without it',
    chain: [
      fieldLink(flow.type, goneText(field, successor) + where, successor ?? [], texts),
      mappingLink(at, texts),
    ],
    harms: [[]],
  });
}
