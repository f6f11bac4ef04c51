// The rebuild and the erasure of a soak. Each is killed once, and started again, while the runs go on.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventfold, succeeds } from './processes.js';

/** One in ten of the ids below this is erased. */
export const erasedBelow = (events) => 10 * Math.floor(events / 100);
export const erasedSql = (events) => `id % 10 = 2 AND id < ${erasedBelow(events)}`;

/** Runs that are started later take these mappings, and the others go on with theirs. */
export function writeMappings(dir, topic, version) {
  const text = `SOURCE ticks TOPIC '${topic}' SCHEMAS 'tick.avsc' ARCHIVE;
    TABLE soak (id BIGINT NOT NULL, version INT NOT NULL) PUBLISH TO '${topic}-out';
    FROM Tick EMIT id, version = ${version};`;
  writeFileSync(join(dir, 'mappings/soak.tmp'), text);
  renameSync(join(dir, 'mappings/soak.tmp'), join(dir, 'mappings/soak.map'));
}

async function killedOnce(args, afterMs) {
  const first = eventfold(args);
  await Promise.race([first.ended, sleep(afterMs)]);
  if (first.child.kill('SIGKILL')) await first.ended;
  else await succeeds(args[0], first);
  await succeeds(args[0], eventfold(args));
}

/** Both begin once the table has all that is to be erased. They have no brokers, so they read the archive. */
export async function correct(dir, topic, report, random) {
  while (report.erasable !== erasedBelow(report.events) / 10) {
    if (report.problems.length > 0) return;
    await sleep(100);
  }
  writeMappings(dir, topic, 2);
  const commitsBefore = report.commits;
  const run = (...args) => killedOnce([...args, '--yes', '--project', dir], 1000 + 4000 * random());
  await Promise.all([
    run('rebuild'),
    run('erase', 'soak', '--where', erasedSql(report.events)).then(() => (report.isErased = true)),
  ]);
  report.commitsBesideCorrections = report.commits - commitsBefore;
}
