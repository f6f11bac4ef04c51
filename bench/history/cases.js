// What `npm run bench:history` measures. A case loads the rides by its `map`, and that load is what is timed.
// One that has a `command` is loaded untimed. The function then gives the arguments of an eventfold command that works
// on the whole table, and that is timed instead. `note` gives a sentence about the finished warehouse.
import { sum } from '../../dist/src/base/collections.js';
import { openCatalog } from '../../dist/src/iceberg/catalog/open.js';
import { outboxOf } from '../../dist/src/tables/outbox/queue.js';
import { readTable } from '../../dist/src/tables/read.js';
import { rideMap } from '../ride-map.js';

export const archivedMap = (topic) => rideMap(topic).replace('SOURCE rides', 'SOURCE rides ARCHIVE');

export const CASES = {
  plain: { map: rideMap },

  archive: {
    map: archivedMap,
    aim: 0.7,
    async note({ warehouse, events }) {
      const { files } = await readTable(warehouse, 'rides_archive', { withArchives: true });
      const rows = sum(files, (file) => file.rowCount);
      if (rows !== events) throw new Error(`the archive has ${rows} of ${events} messages`);
      return `The archive takes ${(sum(files, (file) => file.sizeBytes) / rows).toFixed(1)} bytes for each message.`;
    },
  },

  unique: {
    map: (topic) => rideMap(topic).replace(/^PARTITION BY .*/m, '$& UNIQUE (rideId, eventType, eventTime)'),
    aim: 0.6,
  },

  publish: {
    map: (topic) => rideMap(topic).replace(/^PARTITION BY .*/m, `$& PUBLISH TO '${topic}-published'`),
    writesTopic: (topic) => `${topic}-published`,
    aim: 0.5,
    async note({ warehouse, events }) {
      const { sent } = outboxOf(await openCatalog(warehouse).load('driver_ride_activity'));
      const records = sum(Object.values(sent), (each) => each.records);
      if (records !== events) throw new Error(`${records} of ${events} rows were published`);
    },
  },

  // A filter takes every message that it matches, whichever rules mapped it.
  rebuild: { map: archivedMap, command: () => ['rebuild', '--since', '1970-01-01'], aim: 0.5 },
};
