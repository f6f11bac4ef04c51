// `npm run kafka -- --port N`: a local Apache Kafka with fresh data, in the foreground.
import { parseArgs } from 'node:util';
import { startKafka } from './kafka-broker.js';

const USAGE = 'usage: npm run kafka -- [--port 9092]';

async function main() {
  const { values } = parseArgs({
    options: { port: { type: 'string', default: '9092' }, help: { type: 'boolean', short: 'h' } },
  });
  if (values.help) return console.log(USAGE);
  const port = Number(values.port);
  if (!/^\d+$/.test(values.port) || port > 65535) {
    throw new Error(`--port must be a number up to 65535, not "${values.port}"`);
  }

  const kafka = await startKafka({ port });
  console.log(`Kafka is ready on ${kafka.brokers}. Ctrl-C stops it and removes its data.`);
  let stopping = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      stopping = true;
      kafka.stop();
    });
  }
  const log = await kafka.exited;
  if (!stopping) throw new Error(`Kafka stopped by itself:\n${log}`);
}

try {
  await main();
} catch (error) {
  console.error(`error: ${error.message}`);
  if (error.code?.startsWith('ERR_PARSE_ARGS')) console.error(USAGE);
  process.exitCode = 2;
}
