import { spawnSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const MAVEN_CENTRAL = process.env.EVENTFOLD_MAVEN_REPOSITORY;
const JARS_DIR = fileURLToPath(new URL('../.tools/kafka', import.meta.url));
const MIN_JAVA = 17;
const PARALLEL_DOWNLOADS = 6;
const ATTEMPTS = 3;

/** What to install before Kafka can run here, or undefined when nothing is missing. */
export function missingForKafka() {
  const { stdout } = spawnSync('java', ['--list-modules'], { encoding: 'utf8' });
  // The compiler module is what runs a single-file program.
  const version = /^jdk\.compiler@(\d+)/m.exec(stdout ?? '')?.[1];
  if (Number(version) >= MIN_JAVA) return undefined;
  return `Kafka needs a JDK, version ${MIN_JAVA} or later, as \`java\` on the PATH (apt install default-jdk-headless, or brew install --cask temurin)`;
}

/**
 * Fetches the jars in kafka-jars.sha256 that .tools/ lacks, and returns their class path. The list is the
 * runtime class path of org.apache.kafka:kafka_2.13, and slf4j-simple so that errors are printed.
 */
export async function installKafka({ dir = JARS_DIR, repository } = {}) {
  const base = (repository || process.env.EVENTFOLD_MAVEN_REPOSITORY || MAVEN_CENTRAL).replace(/\/+$/, '');
  const jars = readFileSync(new URL('kafka-jars.sha256', import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map(([sha256, path]) => ({ sha256, url: `${base}/${path}`, file: join(dir, basename(path)) }));
  const wanted = jars.filter((jar) => !existsSync(jar.file));
  if (wanted.length > 0) {
    console.error(`Fetching Apache Kafka (${wanted.length} jars) into ${dir}`);
    mkdirSync(dir, { recursive: true });
    const drain = async () => {
      while (wanted.length > 0) await installJar(wanted.pop());
    };
    await Promise.all(Array.from({ length: PARALLEL_DOWNLOADS }, drain));
  }
  return jars.map((jar) => jar.file).join(delimiter);
}

async function installJar({ sha256, url, file }) {
  const bytes = await download(url);
  if (createHash('sha256').update(bytes).digest('hex') !== sha256) {
    throw new Error(`${url} does not have the SHA-256 sum that scripts/kafka-jars.sha256 lists`);
  }
  // A jar appears whole or not at all, so concurrent installers need no lock.
  const partial = `${file}.${randomUUID()}.part`;
  writeFileSync(partial, bytes);
  renameSync(partial, file);
}

async function download(url) {
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(url, { signal: AbortSignal.timeout(300_000) });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return Buffer.from(await response.arrayBuffer());
    } catch (cause) {
      if (attempt === ATTEMPTS) {
        const why = cause.cause?.message || cause.message;
        const fix = 'set EVENTFOLD_MAVEN_REPOSITORY to a Maven mirror that this machine can reach';
        throw new Error(`could not fetch ${url} (${why}): ${fix}`, { cause });
      }
      await sleep(500 * attempt);
    }
  }
}
