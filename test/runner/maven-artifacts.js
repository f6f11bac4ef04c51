// Single files from Maven Central, each fetched once into .tools/artifacts and held to its SHA-256 sum.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MAVEN_ENV } from '../../scripts/java-program.js';

export const ARTIFACTS = fileURLToPath(new URL('../../.tools/artifacts', import.meta.url));
const COPY = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy';

/** The path of `group:artifact:version[:type[:classifier]]`. It appears whole or not at all. */
export function mavenArtifact(coordinates, sha256) {
  const [, artifact, version, type = 'jar'] = coordinates.split(':');
  const path = join(ARTIFACTS, `${artifact}-${version}.${type}`);
  if (existsSync(path)) return path;
  mkdirSync(ARTIFACTS, { recursive: true });
  const staging = mkdtempSync(join(ARTIFACTS, 'fetching-'));
  try {
    const args = [
      '--batch-mode',
      '--quiet',
      COPY,
      `-Dartifact=${coordinates}`,
      `-DoutputDirectory=${staging}`,
    ];
    execFileSync('mvn', args, { cwd: staging, env: MAVEN_ENV, stdio: ['ignore', 2, 2] });
    const fetched = join(
      staging,
      readdirSync(staging).find((name) => name.startsWith(artifact)),
    );
    if (createHash('sha256').update(readFileSync(fetched)).digest('hex') !== sha256)
      throw new Error(`${coordinates} does not have the SHA-256 sum ${sha256}`);
    renameSync(fetched, path);
    return path;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
