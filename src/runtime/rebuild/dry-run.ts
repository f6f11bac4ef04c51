// Gives a dry run the changes to rows that `diff` reports, beside the outcomes that every rebuild finds.
import { getOrCompute } from '../../base/collections.ts';
import type { Source, Table } from '../../model/plan.ts';
import type { StoredData } from '../../tables/stored-data.ts';
import { addPlaces } from '../diff/places.ts';
import type { TableChanges } from '../diff/report.ts';
import { compareStoredRows } from '../diff/stored-rows.ts';
import { ChangeTally } from '../diff/tally.ts';
import type { Findings } from './findings.ts';
import type { RowsPreview } from './rebuild-table.ts';

export class DryRun {
  readonly #data: StoredData;
  readonly #tallies = new Map<Table, ChangeTally>();

  constructor(data: StoredData) {
    this.#data = data;
  }

  readonly add = async ({ table, stored, mapped }: RowsPreview): Promise<void> => {
    const before = { table: stored.table, paths: stored.files.map(({ path }) => path) };
    const after = { table: mapped.table, paths: mapped.files.map(({ path }) => path) };
    await compareStoredRows(
      await this.#data.connection(),
      before,
      after,
      table.columns,
      this.#tallyOf(table),
    );
  };

  /** Call this once for each table, after its last preview. */
  changesOf(table: Table, sources: Source[], { outcomes }: Findings): TableChanges {
    const tally = this.#tallyOf(table);
    for (const { type, from, to, count } of outcomes) {
      tally.outcome(type, from, to).count += count;
      tally.changed += count;
    }
    const { changes } = tally;
    addPlaces(changes, undefined, { table, sources });
    return changes;
  }

  #tallyOf(table: Table): ChangeTally {
    return getOrCompute(this.#tallies, table, () => new ChangeTally());
  }
}
