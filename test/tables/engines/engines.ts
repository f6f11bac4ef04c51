// One process that holds Spark, ClickHouse and Polars. engines.py has its functions.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { TestContext } from 'vitest';
import {
  ENGINES_PYTHON,
  enginesInstalled,
  ICEBERG_JAR,
  missingForEngines,
} from '../../runner/engine-tools.js';
import { skipOutsideCi } from '../../support/tier.ts';

/** Skips the test without the engines; with CI=true, fails it. */
export function needEngines(context: TestContext) {
  if (enginesInstalled()) return;
  const reason = `needs Spark, ClickHouse and Polars: ${missingForEngines() ?? 'run node test/runner/engine-tools.js'}`;
  skipOutsideCi(context, reason);
}

/** The caller stops it. */
export function startEngines(moreJars: string[] = []) {
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-engines-'));
  const child = spawn(
    ENGINES_PYTHON,
    [join(import.meta.dirname, 'engines.py'), [ICEBERG_JAR, ...moreJars].join(delimiter)],
    {
      // ClickHouse reads local tables only below its working folder.
      cwd: tmpdir(),
      env: {
        ...process.env,
        ...{ SPARK_LOCAL_IP: '127.0.0.1', SPARK_LOCAL_HOSTNAME: 'localhost', SPARK_LOCAL_DIRS: dir },
        ...{ SPARK_HOME: undefined, PYSPARK_PYTHON: ENGINES_PYTHON, PYTHONUTF8: '1', DO_NOT_TRACK: '1' },
      },
    },
  );
  const closed = once(child, 'close');
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  // If it has ended, the missing answer says so.
  child.stdin.on('error', () => {});

  async function call(name: string, ...args: string[]) {
    child.stdin.write(`${JSON.stringify([name, ...args])}\n`);
    const { done, value } = await answers.next();
    if (done) throw new Error(`the engines have ended:\n${log}`);
    const { result, error } = JSON.parse(value);
    if (error) throw new Error(error);
    return result;
  }

  async function stop() {
    // Spark's JVM ends with the process that started it.
    child.kill('SIGKILL');
    await closed;
    rmSync(dir, { recursive: true, force: true });
  }
  return { call, stop };
}
