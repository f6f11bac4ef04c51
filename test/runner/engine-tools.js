// Spark, ClickHouse and Polars: engines that users point at eventfold's tables.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { missingForKafka } from '../../scripts/kafka-install.js';
import { ARTIFACTS, mavenArtifact } from './maven-artifacts.js';
import { makeVenv, missingForPython } from './python-tools.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const REQUIREMENTS = join(ROOT, 'test/tables/engines/requirements.txt');
const VENV = join(ROOT, '.tools/engines');
// Written last, so that an interrupted installation is begun again.
const INSTALLED = join(VENV, 'installed.txt');

// This release takes a required member of a NULL struct to be never NULL. A later one would hide such a member.
const ICEBERG = { artifact: 'iceberg-spark-runtime-3.5_2.12', version: '1.10.0' };
const ICEBERG_SHA256 = '70f9471870b2d456167d703c829f098a446b86bb1379eee338c0efa03a341026';

export const ENGINES_PYTHON = join(VENV, 'bin/python');
export const ICEBERG_JAR = join(ARTIFACTS, `${ICEBERG.artifact}-${ICEBERG.version}.jar`);

export function enginesInstalled() {
  return (
    [ENGINES_PYTHON, ICEBERG_JAR, INSTALLED].every(existsSync) &&
    readFileSync(INSTALLED, 'utf8') === readFileSync(REQUIREMENTS, 'utf8')
  );
}

/** What to install before the engines can run, or undefined. Spark needs the JDK and Maven that Kafka does. */
export function missingForEngines() {
  return missingForPython() ?? missingForKafka();
}

export function installEngines() {
  if (enginesInstalled()) return;
  const missing = missingForEngines();
  if (missing) throw new Error(missing);
  console.error('Installing Spark, ClickHouse and Polars into .tools/engines');
  makeVenv(VENV, REQUIREMENTS);
  mavenArtifact(`org.apache.iceberg:${ICEBERG.artifact}:${ICEBERG.version}`, ICEBERG_SHA256);
  writeFileSync(INSTALLED, readFileSync(REQUIREMENTS));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) installEngines();
