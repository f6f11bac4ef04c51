// How the current version of each event type flows into a table's columns.
import {
  type EmitRule,
  type EventType,
  type Plan,
  type Rule,
  type Source,
  type Table,
  ENVELOPE,
} from '../plan.ts';
import { leafPaths, type Field } from '../types.ts';
import { bestOf, isFilled, NO_SUPPLY, supplyOf, type Supply } from './supply.ts';

/** One event type on its way into one table. */
export interface Flow {
  table: Table;
  source: Source;
  type: EventType;
  rules: Rule[];
  emits: EmitRule[];
  /** The fields that producers write. */
  written: Field[];
}

function currentOwnFields(type: EventType): Field[] {
  const current = type.versions.at(-1)?.fields;
  if (current === undefined) return type.fields;
  // A field that no schema file has comes from an `EVENT *`, and goes with every version.
  const versioned = new Set(type.versions.flatMap(({ fields }) => fields.map(({ name }) => name)));
  return [...current, ...type.fields.filter(({ name }) => !versioned.has(name))];
}

function currentFields(type: EventType): Field[] {
  const { currentEnvelope: fields, envelopeFields } = type;
  if (!fields) return currentOwnFields(type);
  const own = currentOwnFields(type).filter(({ name }) => !envelopeFields.includes(name));
  const seen = fields.filter(({ name }) => envelopeFields.includes(name));
  return [...own, ...seen, { name: ENVELOPE, type: { kind: 'struct', fields }, nullable: false }];
}

/** A flow for each type of the table's sources, whether or not the table names it. */
export function flowsInto(table: Table, plan: Pick<Plan, 'sources'>): Flow[] {
  const rulesOf = new Map(table.mappings.map(({ source, type, rules }) => [`${source}\0${type}`, rules]));
  return plan.sources
    .filter(({ name }) => table.sources.includes(name))
    .flatMap((source) =>
      source.types.map((type) => {
        const rules = rulesOf.get(`${source.name}\0${type.name}`) ?? [];
        const emits = rules.filter((rule) => rule.action === 'emit');
        return { table, source, type, rules, emits, written: currentFields(type) };
      }),
    );
}

/** What the rules give the column at `index`, or the member at `inner` inside it. */
export function supplyIn(flow: Flow, rules: EmitRule[], index: number, inner: string[]): Supply {
  const { type, written } = flow;
  // Most columns of a wide table belong to other types.
  if (rules.every(({ fills }) => fills[index]!.by === 'unset')) return NO_SUPPLY;
  return bestOf(
    rules.map(({ fills, unnest }) =>
      supplyOf(fills[index]!.value, inner, { declared: type.fields, written, unnest }),
    ),
  );
}

/** The lost field that keeps the type from making any row, because the WHERE or UNNEST of each rule needs one. */
export function lostCondition({ type, written, emits }: Flow): (Supply & { kind: 'lost' }) | undefined {
  const lost = emits.map(({ where, unnest }) =>
    [unnest?.list, where]
      .map((expr) => expr && supplyOf(expr, [], { declared: type.fields, written, unnest }))
      .find((supply) => supply?.kind === 'lost' && supply.instead !== 'constant'),
  );
  return lost.every(Boolean) && lost[0]?.kind === 'lost' ? lost[0] : undefined;
}

/** The event types that make rows in the table, each with the paths of the innermost fields that it fills. */
export function filledPaths(table: Table, sources: Source[]): { flow: Flow; paths: string[][] }[] {
  const leaves = table.columns.flatMap((column, index) =>
    leafPaths([column]).map((path) => ({ index, path })),
  );
  return flowsInto(table, { sources })
    .filter((flow) => flow.emits.length > 0 && !lostCondition(flow))
    .map((flow) => ({
      flow,
      paths: leaves
        .filter(({ index, path }) => isFilled(supplyIn(flow, flow.emits, index, path.slice(1))))
        .map(({ path }) => path),
    }));
}
