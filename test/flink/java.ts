// Maven, and JVMs that answer line by line.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { TestContext } from 'vitest';
import { MAVEN_ENV, SHORT_LIVED } from '../../scripts/java-program.js';
import { missingForKafka } from '../../scripts/kafka-broker.js';
import { forbidInUnitTier, skipOutsideCi } from '../support/tier.ts';

/** As in the configuration that Flink ships. */
export const OPENS = ['java.lang', 'java.util'].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`);
/** What the job's jar brings along, and a Flink installation therefore lacks. */
const NOT_FLINKS = /iceberg|kafka|amazon|jose4j|hadoop|parquet|avro|fasterxml|re2j/;
const LIST_JARS = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath';

/** Skips the test without a JDK and Maven; with CI=true, fails it. */
export function needJava(context: TestContext) {
  forbidInUnitTier(context, 'Java');
  if (!missingForKafka() && spawnSync('mvn', ['--version']).status === 0) return;
  const reason = 'needs a JDK, version 17 or later, and Maven, as `java` and `mvn` on the PATH';
  skipOutsideCi(context, reason);
}

export async function run(command: string, args: string[], cwd?: string) {
  await promisify(execFile)(command, args, { cwd, env: MAVEN_ENV, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(`${command} failed:\n${error.stdout}${error.stderr}`);
  });
}

/** Runs Maven's goals in a generated project, and gives the jars that it depends on. */
export async function maven(dir: string, ...goals: string[]) {
  await run('mvn', ['--batch-mode', '--quiet', ...goals, LIST_JARS, '-Dmdep.outputFile=jars.txt'], dir);
  return readFileSync(join(dir, 'jars.txt'), 'utf8');
}

/** Builds the job's jar, and gives the class path of a Flink installation. */
export async function packageJob(dir: string) {
  const jars = (await maven(dir, 'package')).split(delimiter);
  return jars.filter((path) => !NOT_FLINKS.test(path)).join(delimiter);
}

/** Starts one of this folder's single-file programs. */
export function startJava(program: string, classPath: string, args: string[] = [], env = {}) {
  const file = fileURLToPath(new URL(program, import.meta.url));
  const flags = [...SHORT_LIVED, '-Xmx2g', '-Djava.net.preferIPv4Stack=true', ...OPENS, '-cp', classPath];
  const child = spawn('java', [...flags, file, ...args], { env: { ...process.env, ...env } });
  const closed = once(child, 'close');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  child.stdin.on('error', () => {});
  return {
    async ask(line: string): Promise<string> {
      child.stdin.write(`${line}\n`);
      const { value, done } = await lines.next();
      if (!done) return Buffer.from(value, 'base64').toString();
      await closed;
      throw new Error(`${program} has ended:\n${log}`);
    },
    stop: () => (child.kill('SIGKILL'), closed),
  };
}
