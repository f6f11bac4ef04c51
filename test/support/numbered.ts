// A table of numbered events, for tests of what surrounds the mappings.
import { expect } from 'vitest';
import { outputOf, scratch, startCli } from './cli.ts';
import { createTopic, produce } from './kafka.ts';

const PARTITIONS = 3;

/** `flags` and `env` go to every command. */
export async function numbered(brokers: string, flags: string[] = [], env = {}, clauses = '') {
  const topic = await createTopic(brokers, { partitions: PARTITIONS });
  const dir = scratch({
    'mappings/t.map': `SOURCE s TOPIC '${topic}'; EVENT E (id INT); TABLE t (id INT) ${clauses}; FROM E EMIT id;`,
  });
  const start = (...args: string[]) => startCli(dir, [...flags, ...args], env);
  const succeed = (...args: string[]) => outputOf(dir, [...flags, ...args], env);
  let sent = 0;

  function send(count: number) {
    const messages = Array.from({ length: count }, () => ({
      value: `{"E": {"id": ${sent}}}`,
      partition: sent++ % PARTITIONS,
    }));
    return produce(brokers, topic, messages);
  }

  /** The number of rows and of distinct ids, or undefined before there is a table. */
  async function counts() {
    const { status, stdout } = await start(
      'query',
      'SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t',
      '--format',
      'json',
    ).exited;
    return status === 0 ? Object.values(JSON.parse(stdout)[0]).map(Number) : undefined;
  }

  /** Waits until the table has each event that was sent, once. */
  const loaded = () => expect.poll(counts, { timeout: 150_000, interval: 300 }).toEqual([sent, sent]);
  return { dir, topic, start, succeed, send, loaded, sent: () => sent };
}
