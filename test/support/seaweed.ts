// SeaweedFS on loopback: a real S3 server and a real Iceberg REST catalog.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { type TestContext, vi } from 'vitest';
import { freePorts } from '../../scripts/free-ports.js';
import { findSeaweed, SEAWEED_REMEDY } from '../runner/seaweed-install.js';
import { skipOutsideCi } from './tier.ts';

export const ACCESS = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' };
const IDENTITY = {
  name: 'test',
  credentials: [{ accessKey: ACCESS.accessKeyId, secretKey: ACCESS.secretAccessKey }],
  actions: ['Admin', 'Read', 'Write', 'List', 'Tagging'],
};
const PATIENCE = { timeout: 120_000, interval: 200 };

/** Skips the test without SeaweedFS; with CI=true, fails it. */
export function needSeaweed(context: TestContext) {
  if (findSeaweed()) return;
  skipOutsideCi(context, `needs SeaweedFS: ${SEAWEED_REMEDY}`);
}

/** It has the bucket `lake`. `env` points a process at it. The caller stops it. */
export async function startSeaweed() {
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-seaweed-'));
  writeFileSync(join(dir, 's3.json'), JSON.stringify({ identities: [IDENTITY] }));
  const services = ['master', 'volume', 'filer', 's3'];
  const [catalogPort, ...ports] = await freePorts(Array(9).fill(0));
  const flags = [
    ...[`-dir=${dir}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false'],
    ...services.flatMap((name, i) => [`-${name}.port=${ports[i]}`, `-${name}.port.grpc=${ports[i + 4]}`]),
    ...['-s3', `-s3.config=${dir}/s3.json`, `-s3.port.iceberg=${catalogPort}`],
    ...[`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
    ...['-master.volumeSizeLimitMB=64', '-volume.max=100', '-volume.minFreeSpace=0'],
    '-master.peers=none',
  ];
  const child = spawn(findSeaweed()!, ['server', ...flags], { cwd: dir, stdio: 'ignore' });
  const exited = once(child, 'close');
  // It takes half a minute to obey SIGTERM.
  const kill = () => void child.kill('SIGKILL');
  process.once('exit', kill);
  async function stop() {
    kill();
    await exited;
    rmSync(dir, { recursive: true, force: true });
  }

  const endpoint = `http://127.0.0.1:${ports[3]}`;
  const client = new S3Client({ endpoint, region: 'us-east-1', forcePathStyle: true, credentials: ACCESS });
  try {
    await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket: 'lake' })), PATIENCE);
    const probe = { Bucket: 'lake', Key: 'ready', Body: 'x'.repeat(4096) };
    await vi.waitFor(() => client.send(new PutObjectCommand(probe)), PATIENCE);
  } catch (error) {
    await stop();
    throw error;
  }

  /** A bucket that the REST catalog keeps tables in. */
  function makeTableBucket(name: string) {
    const input = `s3tables.bucket -create -name ${name} -account 000000000000\n`;
    const master = `-master=127.0.0.1:${ports[0]}.${ports[4]}`;
    const { status, stderr } = spawnSync(findSeaweed()!, ['shell', master], { input, cwd: dir });
    if (status !== 0) throw new Error(`weed shell failed: ${stderr}`);
  }

  const env = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: ACCESS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: ACCESS.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    EVENTFOLD_CACHE_DIR: join(dir, 'eventfold-cache'),
  };
  return { endpoint, catalog: `http://127.0.0.1:${catalogPort}`, env, client, makeTableBucket, stop };
}
