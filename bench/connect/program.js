// Apache Iceberg's sink, on a standalone Kafka Connect worker that stays up between jobs. A job is a connector.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../scripts/free-ports.js';
import { buildClassPath, measureDuring, startJvm } from '../jvm.js';
import * as table from '../table.js';
import { FORMATS, ROW_SCHEMA } from './records.js';
import { connectorSettings, jvmFlags, workerSettings } from './settings.js';

const POLL_MS = 100;
const PATIENCE_MS = 120_000;
const STATUS_EVERY_MS = 15_000;

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => once(server.close(), 'close') };
}

/** All that Apicurio's converter asks of its registry, once for each task. */
function answerWithSchema(request, response) {
  response.setHeader('content-type', 'application/json').setHeader('connection', 'close');
  response.end(JSON.stringify(request.url.includes('/references') ? [] : ROW_SCHEMA));
}

async function startWorker({ dir, brokers, workers, signal }) {
  const pom = readFileSync(new URL('pom.xml', import.meta.url), 'utf8');
  const classPath = await buildClassPath('connect', { 'pom.xml': pom }, signal);
  const url = `http://127.0.0.1:${await freePort()}`;
  const settings = Object.entries(workerSettings({ dir, brokers, url })).map((pair) => pair.join('='));
  writeFileSync(join(dir, 'worker.properties'), settings.join('\n'));
  const args = ['org.apache.kafka.connect.cli.ConnectStandalone', 'worker.properties'];
  const jvm = startJvm({ flags: jvmFlags(workers), classPath, args, dir, signal });

  async function ask(method, path, body) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body), signal });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }
  const giveUpMs = performance.now() + PATIENCE_MS;
  while (!(await ask('GET', '/health').catch(() => false))) {
    if (performance.now() > giveUpMs) throw new Error(`its worker did not start:\n${jvm.log()}`);
    await jvm.unlessEnded(sleep(5 * POLL_MS));
  }
  return { jvm, ask };
}

/** A connector never ends by itself, so it is done when the table has the backlog's rows. */
async function untilCommitted({ jvm, ask }, name, dir, count) {
  let [rows, changedMs, askedMs] = [0, performance.now(), 0];
  while (rows < count) {
    await jvm.unlessEnded(sleep(POLL_MS));
    const [found, now] = [await table.committedRows(dir), performance.now()];
    if (found !== rows) [rows, changedMs] = [found, now];
    if (now - Math.max(changedMs, askedMs) < STATUS_EVERY_MS) continue;
    askedMs = now;
    const { connector, tasks } = await ask('GET', `/connectors/${name}/status`);
    const failed = [connector, ...tasks].find(({ state }) => state === 'FAILED');
    if (failed) throw new Error(`a task failed:\n${failed.trace}`);
    if (now - changedMs > PATIENCE_MS) throw new Error(`it has stalled at ${rows} rows:\n${jvm.log()}`);
  }
}

export async function openConnect(context) {
  const { brokers, workers, topics, connectFormat } = context;
  const worker = await startWorker(context);
  const schemas = await listen(answerWithSchema);
  return {
    async run(dir, { topic, consolidatedTopic, count }) {
      await table.createTable(dir, topic);
      const name = await topics.create(1);
      const config = {
        ...connectorSettings({ dir, brokers, workers, topic: consolidatedTopic, controlTopic: name }),
        ...FORMATS[connectFormat].converter(schemas.url),
      };
      const usage = await table.watchingFirstRow(dir, () =>
        measureDuring(worker.jvm.child.pid, async () => {
          await worker.ask('POST', '/connectors', { name, config });
          await untilCommitted(worker, name, dir, count);
        }),
      );
      await worker.ask('DELETE', `/connectors/${name}`);
      return usage;
    },
    verify: table.verifyTable,
    close: () => Promise.all([worker.jvm.stop(), schemas.close()]),
  };
}
