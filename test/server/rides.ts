import { writeFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { rideJson, someRideEvents } from '../../scripts/ride-events.js';
import { ingest, loadPlan } from '../../src/index.ts';
import { startServer, type ServerOptions } from '../../src/server/server.ts';
import { sharedProject } from '../query/tables.ts';
import { ROOT } from '../support/cli.ts';

export const EVENT_COUNT = 600;
export const UNKNOWN_EVENT = { DriverRidePausedEvent: { driverId: '<img src=x onerror=alert(1)>' } };
export const MISTYPED_EVENT = {
  DriverRideCompletedSharedEvent: {
    ...{ timestamp: 1767268980000, driverId: '7', rideId: 'r', cityId: 'c', fareAmount: '12,50' },
    ...{ durationMins: 3, passengerCount: 2, poolingScore: 0.5 },
  },
};

/** Serves the ride example, with a few days of events and two rejects, for a whole test file. */
export function rideServer(options: Partial<ServerOptions> = {}) {
  const project = sharedProject();
  const events = [...someRideEvents(EVENT_COUNT, { eventsPerSecond: 0.003 })];
  const served = { ...project, events, url: '', close: async () => {} };
  beforeAll(async () => {
    for (const folder of ['mappings', 'queries']) {
      cpSync(join(ROOT, folder), join(project.projectDir, folder), { recursive: true });
    }
    const file = join(project.projectDir, 'events.jsonl');
    const lines = [...events.map(rideJson), JSON.stringify(UNKNOWN_EVENT), JSON.stringify(MISTYPED_EVENT)];
    writeFileSync(file, `${lines.join('\n')}\n`);
    await ingest({ plan: await loadPlan(project.projectDir), warehouse: project.warehouse, files: [file] });
    Object.assign(served, await startServer({ ...project, host: '127.0.0.1', port: 0, ...options }));
  });
  afterAll(() => served.close());
  return served;
}
