// Times `eventfold check` as a whole process. After `npm run build`: node bench/check.js
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { measure } from './measure.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const RUNS = 5;
const STEPS = ['Made', 'Changed', 'Paused', 'Resumed', 'Closed'];

/** One schema file of ten fields and one rule for each type, and a block for every five types. */
function writeProject(dir, typeCount) {
  mkdirSync(join(dir, 'mappings/schemas'), { recursive: true });
  const kinds = Array.from({ length: typeCount / STEPS.length }, (_, index) => `Kind${index}`);
  const texts = ['id', 'region', 'account', 'channel', 'actor', 'note'];
  const fields = [
    ...texts.map((name) => ({ name, type: 'string' })),
    { name: 'sentAt', type: 'long' },
    { name: 'cents', type: 'int' },
    { name: 'label', type: ['null', 'string'], default: null },
    { name: 'score', type: 'double' },
  ];
  const rules = kinds.flatMap((kind) =>
    STEPS.map((step) => {
      const schema = { type: 'record', name: kind + step, namespace: 'bench', fields };
      writeFileSync(join(dir, `mappings/schemas/${kind}${step}.avsc`), JSON.stringify(schema, null, 2));
      return `FROM ${kind}${step} EMIT kind = ${kind}, of${kind}<amount = cents / 100, label = lower(label), ...>;`;
    }),
  );
  const columns = [
    'eventTime TIMESTAMPTZ NOT NULL',
    ...texts.map((name) => `${name} STRING NOT NULL`),
    `step DISCRIMINATOR (${STEPS.join(', ')})`,
    `kind DISCRIMINATOR (${kinds.join(', ')})`,
    ...kinds.map(
      (kind) => `of${kind} <amount DOUBLE, label STRING, score DOUBLE NOT NULL> WHEN kind = ${kind}`,
    ),
  ];
  const statements = [
    "SOURCE events TOPIC 'events' SCHEMAS 'schemas/*.avsc';",
    `TABLE activity (\n${columns.join(',\n')}\n);`,
    'FOR * SET eventTime = epoch_ms(sentAt);',
    ...STEPS.map((step) => `FOR *${step} SET step = ${step};`),
    ...rules,
  ];
  writeFileSync(join(dir, 'mappings/events.map'), statements.join('\n'));
}

async function report(title, project, targetSeconds) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    runs.push(await measure([join(ROOT, 'dist/src/cli/bin.cjs'), 'check', '--strict', '--project', project]));
  }
  const sorted = (key) => runs.map((run) => run[key]).sort((a, b) => a - b);
  const median = (key) => sorted(key)[Math.floor(RUNS / 2)];
  const [fastest, slowest] = [sorted('seconds')[0], sorted('seconds').at(-1)];
  console.log(
    `${title.padEnd(12)} ${median('seconds').toFixed(2)} s (${fastest.toFixed(2)} to ${slowest.toFixed(2)}), ` +
      `${median('cpuSeconds').toFixed(2)} s of CPU, ${median('peakRssMb').toFixed(0)} MB` +
      (targetSeconds ? `; the target is ${targetSeconds} s` : ''),
  );
}

console.log(`eventfold check, medians of ${RUNS} runs`);
await report('rides', ROOT, 0.5);
for (const [typeCount, targetSeconds] of [[250], [500], [1000, 3]]) {
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-check-'));
  try {
    writeProject(dir, typeCount);
    await report(`${typeCount} types`, dir, targetSeconds);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
