// What a rebuild makes of a stored table. Its files are written for the schema that the table is going to have, so that
// not even the schema changes before the rebuild knows that it may go ahead.
import { isDeepStrictEqual } from 'node:util';
import { applyUpdates, type Update } from '../../iceberg/spec/updates.ts';
import type { IcebergTable } from '../../iceberg/table.ts';
import { UserError } from '../../model/errors.ts';
import type { Source, Table } from '../../model/plan.ts';
import type { Difference } from '../../tables/differences.ts';
import { asDefined, compareWithTable, evolutionOf, isReplacedRevision } from '../../tables/evolve.ts';
import { lineageToRecord } from '../../tables/lineage-property.ts';
import { definitionOf, rejectsDefinitionOf } from '../../tables/open.ts';
import { outboxOf } from '../../tables/outbox/queue.ts';
import { replacementOf, replacingDifferences } from '../../tables/replacement.ts';
import { RuleVersions, rulesOf, type TableRules } from '../../tables/rule-versions.ts';
import { type Side, type TablePair, SIDES } from '../../tables/table-pair.ts';
import { layoutOf } from '../../tables/table-store.ts';
import { noticeOf } from '../pipeline/change-notice.ts';
import { recordSecrets } from '../pipeline/secrets.ts';

export class RebuildTarget {
  readonly table: Table;
  /** The two tables as the new files need them. */
  readonly tables: Record<Side, IcebergTable>;
  readonly rules: TableRules;
  /** Set if the schema and all the rows are replaced in one commit. */
  readonly newSchema: Difference[] | undefined;
  /** Whether newer mappings than these have written to the table. */
  readonly hasMovedOn: boolean;
  /** The topic that the stored table is published to. */
  readonly topic: string | undefined;
  readonly #sources: Source[];
  readonly #notice: string | undefined;

  constructor(stored: Record<Side, IcebergTable>, table: Table, sources: Source[]) {
    this.table = table;
    this.#sources = sources;
    this.topic = outboxOf(stored.main).topic;
    const definition = definitionOf(table);
    const comparison = compareWithTable(stored.main, definition);
    this.newSchema = replacingDifferences(stored.main, definition);
    this.tables = {
      main: this.#evolved(stored.main, 'main'),
      rejects: this.#evolved(stored.rejects, 'rejects'),
    };
    this.rules = rulesOf(table, sources, this.tables.main);
    this.hasMovedOn =
      comparison.superseded ||
      isReplacedRevision(stored.main, definition) ||
      new RuleVersions(stored.main).haveMovedOnFrom(this.rules);
    this.#notice = this.newSchema ? undefined : noticeOf(table, comparison);
  }

  /** Makes the changes that stored rows can follow. */
  async evolve(pair: TablePair, notify: (text: string) => void): Promise<void> {
    await recordSecrets(pair, this.table, this.#sources);
    for (const side of SIDES.filter((each) => each === 'rejects' || !this.newSchema)) {
      await pair.commit((newest) => {
        const updates = this.updatesFor(newest, side);
        return updates.length > 0 ? { updates } : undefined;
      }, side);
    }
    if (this.#notice) notify(this.#notice);
  }

  /** Fails if another process has changed the table, so that the new files would not fit it after these updates. */
  updatesFor(newest: IcebergTable, side: Side): Update[] {
    const shapeOf = (table: IcebergTable): unknown => [
      layoutOf(table).fieldIds,
      table.metadata['default-spec-id'],
    ];
    if (isDeepStrictEqual(shapeOf(this.#evolved(newest, side)), shapeOf(this.tables[side])))
      return this.#updates(newest, side);
    throw new UserError(
      `another process has changed the columns of table ${newest.name} during this rebuild`,
      'rebuild again',
    );
  }

  #updates(stored: IcebergTable, side: Side): Update[] {
    if (side === 'rejects') return evolutionOf(stored, rejectsDefinitionOf(this.table));
    const updatesOf = this.newSchema ? replacementOf : evolutionOf;
    return updatesOf(stored, definitionOf(this.table), lineageToRecord(this.table, this.#sources));
  }

  #evolved(stored: IcebergTable, side: Side): IcebergTable {
    const metadata = applyUpdates(stored.metadata, this.#updates(stored, side))!;
    return asDefined(
      { ...stored, metadata },
      (side === 'main' ? definitionOf : rejectsDefinitionOf)(this.table),
    );
  }
}
