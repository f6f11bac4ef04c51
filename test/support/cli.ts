import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { NODE_FLAGS } from '../../scripts/node-flags.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A folder holding `files`, removed when the test ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'eventfold-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

/** A scratch copy of the ride example. */
export function rideProject(files: Record<string, string | Uint8Array> = {}) {
  const dir = scratch(files);
  for (const folder of ['mappings', 'queries']) {
    cpSync(join(ROOT, folder), join(dir, folder), { recursive: true, force: false });
  }
  return dir;
}

/** Starts the built command in `cwd`. It is killed when the test ends. */
export function startCli(cwd: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [...NODE_FLAGS, join(ROOT, 'dist/src/cli/bin.cjs'), ...args], {
    cwd,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on('close', (status) => resolve({ status, ...output })),
  );
  return { child, output, exited };
}

export function cli(cwd: string, ...args: string[]) {
  return startCli(cwd, args).exited;
}

/** Runs a command that must succeed, and gives its standard output. */
export async function outputOf(cwd: string, args: string[], env: Record<string, string> = {}) {
  const { status, stdout, stderr } = await startCli(cwd, args, env).exited;
  expect(status, `${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}
