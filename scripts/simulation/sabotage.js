// Each takes one safeguard out of the real code, to show that the simulation notices.
import { FolderCatalog } from '../../dist/src/iceberg/catalog/folder.js';
import { LiveFiles } from '../../dist/src/iceberg/live-files.js';
import { PROPERTY } from '../../dist/src/warehouse/format.js';
import { Progress } from '../../dist/src/warehouse/progress.js';

export const SABOTAGE = {
  /** A batch no longer has to begin where the table stands. */
  'offset-fence'() {
    const { accept } = Progress.prototype;
    Progress.prototype.accept = function (advances) {
      const fromOf = ({ partition, from }) =>
        this.partitions.find((stored) => stored.partition === partition)?.nextOffset ?? from;
      return accept.call(
        this,
        advances.map((advance) => ({ ...advance, from: fromOf(advance) })),
      );
    };
  },

  /** A compaction or a replay no longer needs its files to be still there. */
  'rewrite-fence'() {
    LiveFiles.prototype.find = async function (table, paths) {
      return (await this.of(table)).filter(({ path }) => paths.includes(path));
    };
  },

  /** A sweep no longer bars writers from committing what it deletes. */
  'sweep-fence'() {
    const { commit } = FolderCatalog.prototype;
    FolderCatalog.prototype.commit = function (name, requirements, updates) {
      const others = updates.filter((update) => !update.updates?.[PROPERTY.sweptBefore]);
      return commit.call(this, name, requirements, others);
    };
  },
};
