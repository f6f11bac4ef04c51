// Reads all that a table's page shows in one go, so that the page never sets new figures above an old chart.
import type { TypeLineage } from '../../authoring/explain/table-lineage.ts';
import type { EventCounts } from '../../runtime/pipeline/count-report.ts';
import type { RuleStatus } from '../../runtime/rebuild/rule-status.ts';
import type { Status } from '../../runtime/status/report.ts';
import type { StoppedColumn } from '../../runtime/status/stopped-columns.ts';
import type { TableDescription } from '../../server/table-description.ts';
import { getJson } from '../api.ts';
import { getRejects, type Summary } from './rejects.tsx';
import { readVariants, type VariantChoices, type VariantCounts } from './variant-counts.ts';

export interface DescribedTable extends TableDescription, RuleStatus {
  lineage: TypeLineage[] | null;
  events: EventCounts | null;
  stoppedColumns: StoppedColumn[];
}

/** One part's failure leaves the others on the page. */
export interface Part<T> {
  value?: T;
  error?: Error;
}

export interface Overview {
  table: DescribedTable;
  choices: VariantChoices;
  status: Part<Status>;
  variants: Part<VariantCounts>;
  rejects: Part<Summary>;
  /** Whether a commit came while the parts were read. */
  isMixed: boolean;
}

const partOf = <T>(reading: Promise<T> | false): Promise<Part<T>> =>
  reading
    ? reading.then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      )
    : Promise.resolve({});

const commitOf = ({ rows, freshness, events }: DescribedTable): string =>
  JSON.stringify([rows, freshness, events]);

/** What reads rows is taken from `before` while the table has had no commit. */
export async function readOverview(
  name: string,
  choices: VariantChoices,
  isReader: boolean,
  before: Overview | undefined,
  signal: AbortSignal,
): Promise<Overview> {
  const describe = (): Promise<DescribedTable> => getJson(`/v1/tables/${encodeURIComponent(name)}`, signal);
  const table = await describe();
  const same = before && !before.isMixed && commitOf(before.table) === commitOf(table) ? before : undefined;
  const hasRejects = table.written && !table.rejectsOf && !isReader;
  const [status, variants, rejects] = await Promise.all([
    partOf(!isReader && getJson<Status>('/v1/status', signal)),
    same?.variants.value && same.choices === choices
      ? same.variants
      : partOf(table.rows > 0 && readVariants(table, choices, signal)),
    same?.rejects.value ? same.rejects : partOf(hasRejects && getRejects(table.name, signal)),
  ]);
  return {
    table,
    choices,
    status,
    variants,
    rejects,
    isMixed: commitOf(await describe()) !== commitOf(table),
  };
}
