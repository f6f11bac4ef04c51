// A real Apicurio Registry, in memory, and its own serializers.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../../scripts/free-ports.js';
import { SHORT_LIVED } from '../../../scripts/java-program.js';
import { needJava, startJava } from '../../flink/java.ts';
import { ARTIFACTS, mavenArtifact } from '../../runner/maven-artifacts.js';

const VERSION = '2.3.1.Final';
const HOME = join(ARTIFACTS, `apicurio-${VERSION}`);
const SERVER_SHA256 = 'be3a1b4358cf0e4a1b11a8a4dca04ea9c25f575fb70a9fc93d3f2df0f8fbbfd8';
const SERIALIZERS = {
  client: '96c026b42ddff679780cbbba7768070b3f85a673ea561e89cbab83ddfd0914e5',
  'schema-resolver': 'c155dd81a875ebe6176ef5f6dbe49817c59dc502a77f4b7fe3a78c2e769f39fa',
  'serde-common': '138f1a80775865cb984db6f1f017c3f745aec181a2a9e54eb07affcda4521bc7',
  'serdes-avro-serde': '15d3613431968187f569c9a098416f72481a0a2a1f41c39c948c294973e2b22c',
  'serdes-protobuf-serde': '91eb445e227a6e3141f5d2366f584ca6b3b7ec991156077deaced25974a2e2bb',
};

function install() {
  if (existsSync(HOME)) return;
  const archive = mavenArtifact(`io.apicurio:apicurio-registry-app:${VERSION}:tar.gz:all`, SERVER_SHA256);
  const staging = mkdtempSync(`${HOME}-`);
  execFileSync('tar', ['-xzf', archive, '-C', staging]);
  renameSync(staging, HOME);
}

export async function startApicurio(context) {
  needJava(context);
  install();
  const port = await freePort();
  const flags = [...SHORT_LIVED, '-Dquarkus.http.host=127.0.0.1', `-Dquarkus.http.port=${port}`];
  const server = spawn('java', [...flags, '-jar', `apicurio-registry-app-${VERSION}-runner.jar`], {
    cwd: HOME,
    stdio: 'ignore',
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  const base = `http://127.0.0.1:${port}/apis`;
  const status = () => fetch(`${base}/ccompat/v6/subjects`).then(({ status }) => status);
  await expect.poll(status, { timeout: 120_000, interval: 250 }).toBe(200);
  return { own: `${base}/registry/v2`, compatible: `${base}/ccompat/v6` };
}

/** Gives a function from a format, a topic and the serializer's settings to a message. */
export function startSerializers(url) {
  const jars = Object.entries(SERIALIZERS).map(([name, sum]) =>
    mavenArtifact(`io.apicurio:apicurio-registry-${name}:${VERSION}`, sum),
  );
  const program = startJava(
    '../schemas/registry/ApicurioSerializers.java',
    [...jars, join(HOME, 'lib/*')].join(delimiter),
    [url],
  );
  onTestFinished(async () => void (await program.stop()));
  return async (format, topic, settings = {}) => {
    const pairs = Object.entries(settings).map(([name, value]) => `apicurio.registry.${name}=${value}`);
    const { value, ...headers } = JSON.parse(await program.ask([format, topic, ...pairs].join(' ')));
    const decoded = Object.entries(headers).map(([name, bytes]) => [name, Buffer.from(bytes, 'base64')]);
    return { value: Buffer.from(value, 'base64'), headers: Object.fromEntries(decoded) };
  };
}
