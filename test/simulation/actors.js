// The processes of a simulation. Each wires the real code to the simulated topic and disk.
import { FolderCatalog } from '../../dist/src/iceberg/catalog/folder.js';
import { MissingFile } from '../../dist/src/iceberg/table.js';
import { NO_REGISTRY } from '../../dist/src/decode/writer-schemas.js';
import { maintainOnce } from '../../dist/src/tables/maintenance/round.js';
import { openTables, targetOf } from '../../dist/src/runtime/pipeline/open-tables.js';
import { Pipeline } from '../../dist/src/runtime/pipeline/pipeline.js';
import { replayTable } from '../../dist/src/runtime/replay/replay.js';
import { rewindTable } from '../../dist/src/runtime/rewind/rewind-table.js';
import { noCounts } from '../../dist/src/tables/progress.js';
import { WarehouseReader } from '../../dist/src/tables/read.js';
import { WAREHOUSE } from './disk.js';
import { readRows } from './doubles/files.js';
import { StoredData } from './doubles/stored-data.js';
import { parquetWriter as writer } from './doubles/surroundings.js';
import { surveyOf } from './survey.js';
import { segmentOf, TABLE } from './topic.js';
import { Injected, isInjected } from './world.js';

export const catalogOn = (storage) => new FolderCatalog(storage, WAREHOUSE);

/** After a restore or a rollback the real commands stop with these errors, and are started again. */
const REFUSALS = /was rolled back|was restored|changed table \w+ under this rewind/;

/** Another process has changed the table or the list of erasures, and the command says to try again. */
const CHANGES = /another erase made|a new schema|has changed since this process started|without harm|--yes/;

function causeOf(scene, error) {
  if (scene.wasUpset && REFUSALS.test(error.message)) return 'a restore or a rollback';
  if (!scene.history) return undefined;
  if (CHANGES.test(`${error.message} ${error.help}`)) return 'another process';
  // The inspector sees to it that the file was no longer the table's.
  return error instanceof MissingFile ? 'a sweep' : undefined;
}

export async function untilRefused(scene, work) {
  try {
    await work();
  } catch (error) {
    const cause = causeOf(scene, error);
    if (!cause) throw error;
    scene.world.note(`stopped by ${cause}`);
    throw new Injected(error.message);
  }
}

/** A process opens the table once for each plan. */
async function open({ disk }, process, plan) {
  if (process.opened?.plan === plan) return process.opened;
  const { tables, sources } = plan;
  const [opened] = await openTables(catalogOn(disk.storageOf(process)), tables, undefined, sources);
  return (process.opened = { plan, store: opened.store, target: targetOf(opened), sources });
}

function advanceOf({ stream: { id, name, partition }, ...stretch }) {
  return { kind: 'partition', topicId: id, topic: name, partition, ...stretch };
}

/** After an error it may hand the same batch over again, as a run does after an outage. */
async function commit({ world }, store, batch) {
  for (;;) {
    try {
      return await store.commit(batch);
    } catch (error) {
      if (!isInjected(error) || world.chance(0.3)) throw error;
      world.note('batch handed over again');
    }
  }
}

/** It hears of a rebalance only between commits, so two writers often read one partition. */
export async function write(scene, process, { plan, owns, goesOn }) {
  const { world, topic } = scene;
  const { store, target, sources } = await open(scene, process, plan);
  if (world.chance(0.5)) {
    store.deferRejects(0);
    // Its timer would run in real time, so the queue is left to the next commit or to maintenance.
    store.pair.flushRejectsAfter = () => {};
  }
  const maxBufferedBytes = world.pick([300, 2 ** 20]);
  const pipeline = new Pipeline({
    targets: [target],
    sources,
    writer,
    schemas: NO_REGISTRY,
    maxBufferedBytes,
  });
  const offsets = new Map();
  while (goesOn()) {
    process.era = world.era;
    const own = topic.filter((_, partition) => owns(partition));
    for (const log of offsets.keys()) if (!own.includes(log)) offsets.delete(log);
    for (const log of own.filter((each) => !offsets.has(each))) {
      const stored = (await store.partitions()).find(({ partition }) => partition === log.stream.partition);
      const start = advanceOf({ stream: log.stream, from: log.first, to: log.first, counts: noCounts() });
      if (!stored) await commit(scene, store, { advances: [start], files: [], rejectFiles: [] });
      offsets.set(log, stored?.nextOffset ?? log.first);
      pipeline.seek(log.stream, 'source', TABLE, offsets.get(log));
    }
    for (const [log, offset] of offsets) {
      const segment = segmentOf(log, offset, scene.batchSize());
      await pipeline.consume(segment);
      offsets.set(log, segment.nextOffset);
    }
    const [sealed] = await pipeline.seal();
    if (!sealed && !scene.isStormy) return;
    if (sealed) {
      // Under a long commit interval, a whole correction may come between a batch's screening and its commit.
      await world.rest(process, scene.history && scene.isStormy && world.chance(0.15) ? 4000 : 0);
      const outcome = await commit(scene, store, { ...sealed, advances: sealed.ranges.map(advanceOf) });
      world.note(`batch ${outcome}`);
      if (outcome === 'fenced') {
        offsets.clear();
        if (scene.history) pipeline.screenBy(await store.pair.readErasures());
      }
    }
    await world.rest(process, world.below(400));
  }
}

export async function maintain(scene, process) {
  const { world, retainMs, isStormy, history } = scene;
  const { store } = await open(scene, process, scene.plan);
  const merger = new StoredData();
  // A clean-up takes so many steps that it would crowd the corrections out.
  const onlyCompact = isStormy && history && world.chance(0.7);
  const minFiles = isStormy ? world.pick([undefined, 3]) : undefined;
  const { merged, expired, deleted, failures } = await maintainOnce(store.pair, {
    merger,
    minFiles,
    retainMs,
    onlyCompact,
  });
  world.note('data files merged', merged.main.from);
  world.note('reject files merged', merged.rejects.from);
  if (isStormy) world.note('rows expired', expired.rows);
  if (scene.isStormy) world.note('files swept', deleted.files);
  for (const failure of failures) if (!isInjected(failure)) throw failure;
}

export async function replay(scene, process) {
  const { store, ...setup } = await open(scene, process, scene.plans.new);
  const warn = (message) => {
    throw new Error(message);
  };
  const { counts } = await replayTable(store.pair, {
    ...setup,
    writer,
    rules: store.rules,
    async *read(table, paths) {
      yield await readRows(table, paths);
    },
    schemas: NO_REGISTRY,
    isChosen: () => true,
    warn,
  });
  if (scene.isStormy) scene.world.note('rejects replayed', counts.mapped);
}

export async function rewind(scene, process) {
  const { world, topic } = scene;
  const catalog = catalogOn(scene.disk.storageOf(process));
  const logOf = ({ partition }) => ({
    earliest: 0,
    async read({ from, to }, take) {
      const { messages } = segmentOf(topic[partition], from, Infinity);
      while (messages.next() && messages.offset < to) {
        await take(messages);
      }
    },
  });
  const opened = { main: await catalog.load(TABLE), rejects: await catalog.load(`${TABLE}_rejects`) };
  const options = { surveyOf: (files) => surveyOf(opened.main, topic, files), logOf, writer };
  await untilRefused(scene, async () => {
    const report = await rewindTable(catalog, opened, options);
    world.note('partitions rewound', report?.partitions.length ?? 0);
    if (report?.rejectsChange > 0) world.note('rejects brought back');
  });
}

/** Reads a snapshot's files some time after it chose them. */
export async function query(scene, process) {
  const { world, disk } = scene;
  process.reader ??= new WarehouseReader(catalogOn(disk.storageOf(process)));
  const { era } = world;
  // Files outlast a query by the clock, which holds only if clocks agree and no process resumes from a stall of hours.
  const isCovered = scene.coversQueries && [...world.processes].every((other) => other.era === era);
  const snapshot = await process.reader.read(world.pick([TABLE, `${TABLE}_rejects`]));
  await world.sleep(process, world.below(2500));
  const missing = snapshot?.files.find(({ path }) => !disk.get(path));
  if (!isCovered || world.era !== era || scene.wasUpset) return;
  if (missing) throw new Error(`${missing.path} was deleted under a running query`);
  world.note('queries');
}
