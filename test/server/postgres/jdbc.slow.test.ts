import { expect, onTestFinished, test } from 'vitest';
import { needJava, startJava } from '../../flink/java.ts';
import { mavenArtifact } from '../../runner/maven-artifacts.js';
import { rideServer } from '../rides.ts';

const DRIVER = [
  'org.postgresql:postgresql:42.7.7',
  '157963d60ae66d607e09466e8c0cdf8087e9cb20d0159899ffca96bca2528460',
];
const served = rideServer({ pgPort: 0, readerToken: 'read' });

test("the JDBC driver's metadata calls, prepared statements and cursors", async (context) => {
  needJava(context);
  const program = startJava('../server/postgres/Jdbc.java', mavenArtifact(...DRIVER), [
    `jdbc:${served.postgresUrl}`,
    'read',
  ]);
  onTestFinished(async () => void (await program.stop()));
  const tables =
    'driver_ride_activity:TABLE, fares_by_ride_type:VIEW, ride_latest:VIEW, shared_ride_pooling:VIEW';
  const rows = '[0.25, 1.25, 2.25]';
  expect(await program.ask('')).toBe(
    `[[eventfold], [main, pg_catalog], [${tables}], [eventTime:timestamptz:NO], [], [], [], true, ${rows}, ${rows}, true]`,
  );
}, 120_000);
