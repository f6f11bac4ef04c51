// The processes that correct a table's history. They are the commands' own jobs, on the simulated topic and disk.
import { spansByStream } from '../../dist/src/model/offsets.js';
import { erase as eraseMessages } from '../../dist/src/runtime/erase/erase.js';
import { rebuild as rebuildTables } from '../../dist/src/runtime/rebuild/rebuild.js';
import { WarehouseReader } from '../../dist/src/tables/read.js';
import { catalogOn } from './actors.js';
import { messageIdOf, readRows, spanOf } from './doubles/files.js';
import { kafkaOf, TABLE } from './topic.js';

/** What a seed's tables declare, and how the new mappings differ. */
export function chooseHistory(world) {
  const expires = world.chance(0.6);
  return {
    isUnique: world.chance(0.6),
    expires,
    lengthens: expires && world.chance(0.4),
    retypes: world.chance(0.25),
    /** The ids of the events that anybody has begun to erase. */
    erasing: new Set(),
    /** The messages that an erasure has reported as gone. */
    erased: new Set(),
  };
}

async function settingsOf({ disk, topic }, process) {
  const warehouse = catalogOn(disk.storageOf(process));
  const isMade = (await warehouse.load(`${TABLE}_rejects`)) && (await warehouse.load(TABLE));
  return isMade && { warehouse, kafka: kafkaOf(topic), warn: () => {} };
}

export async function rebuild(scene, process) {
  const { world, plans, history, isStormy } = scene;
  const settings = await settingsOf(scene, process);
  if (!settings) return;
  const type = isStormy && !history.retypes ? world.pick([undefined, undefined, 'plain', 'late']) : undefined;
  const maxChunkOffsets = isStormy ? world.pick([8, 1000]) : 1000;
  const yes = !isStormy || world.chance(0.7);
  const [report] = await rebuildTables({ ...settings, plan: plans.new, type, maxChunkOffsets, yes });
  if (!isStormy) return;
  world.note('messages rebuilt', report.messages);
  if (report.newSchema.length > 0) world.note('schemas replaced');
}

/** Erases one event by its rows and by the text in its rejects. */
export async function erase(scene, process) {
  const { world, topic, history } = scene;
  const settings = await settingsOf(scene, process);
  if (!settings) return;
  const { warehouse } = settings;
  // An event that was sent again is the harder case, since its copy may be in an open batch.
  const all = topic.flatMap(({ messages }) => messages);
  const early = world.pick(topic).messages.slice(0, 10);
  const repeated = early.filter((one) => all.some((other) => other !== one && other.event === one.event));
  const { id } = world.pick(repeated.length > 0 && world.chance(0.7) ? repeated : early).event;
  let firstFound;
  async function match(name) {
    const { files } = await new WarehouseReader(warehouse).read(name);
    const all = await readRows(
      { storage: warehouse.storage, name },
      files.map(({ path }) => path),
    );
    const rows = all.filter((row) => row.id === id);
    firstFound ??= rows;
    return { rows: rows.length, origins: spansByStream(rows.map(spanOf)) };
  }
  history.erasing.add(id);
  const report = await eraseMessages({
    ...settings,
    plan: scene.plan,
    where: { table: TABLE, match },
    containing: id,
  });
  for (const row of firstFound) history.erased.add(messageIdOf(row));
  world.note('messages erased', report.messages);
}
