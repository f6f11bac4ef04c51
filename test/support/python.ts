import { spawn } from 'node:child_process';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { missingForPython, PYTHON, pythonToolsInstalled } from '../runner/python-tools.js';
import type { Struct } from '../../src/model/values.ts';
import { ROOT } from './cli.ts';
import { forbidInUnitTier, skipOutsideCi } from './tier.ts';

const SCRIPTS = join(ROOT, 'test/python');

interface Options {
  args?: string[];
  /** Standard input. */
  input?: string | Uint8Array;
}

/** Skips the test without the Python tools; with CI=true, fails it. Call it before any slow set-up. */
export function needPython(context: TestContext) {
  forbidInUnitTier(context, 'Python');
  if (pythonToolsInstalled()) return;
  const remedy = missingForPython() ?? 'run node test/runner/python-tools.js';
  const reason = `needs confluent-kafka and PyIceberg: ${remedy}`;
  skipOutsideCi(context, reason);
}

/** Runs a script of test/python/ and gives its standard output. Throws its standard error if it fails. */
export function pythonScript(context: TestContext, name: string, options: Options = {}) {
  return run(context, [join(SCRIPTS, name)], options);
}

/** The same for inline code, which may be indented and may import from test/python/. */
export function pythonCode(context: TestContext, code: string, options: Options = {}) {
  const dedented = 'import sys, textwrap; exec(textwrap.dedent(sys.argv.pop(1)))';
  return run(context, ['-c', dedented, code], options);
}

/**
 * The rows of a table's folder as PyIceberg reads them, in no certain order, held as src/model/values.ts says:
 * a long is a bigint, a timestamp its microseconds, a decimal unscaled. `filter` is PyIceberg's row filter.
 */
export async function readWithPyIceberg(context: TestContext, tableDir: string, filter?: string) {
  const output = await pythonScript(context, 'read_table.py', {
    args: filter ? [tableDir, filter] : [tableDir],
  });
  return (JSON.parse(output) as unknown[]).map(untag) as Struct[];
}

// read_table.py writes each value that JSON cannot hold exactly as [tag, content].
export function untag(value) {
  if (!Array.isArray(value)) return value;
  const [tag, content] = value;
  const entries = () => content.map(([key, item]) => [untag(key), untag(item)]);
  if (tag === 'bigint') return BigInt(content);
  if (tag === 'double') return Buffer.from(content, 'hex').readDoubleBE();
  if (tag === 'bytes') return new Uint8Array(Buffer.from(content, 'hex'));
  if (tag === 'list') return content.map(untag);
  return tag === 'map' ? new Map(entries()) : Object.fromEntries(entries());
}

function run(context: TestContext, program: string[], { args = [], input }: Options) {
  needPython(context);
  const child = spawn(PYTHON, [...program, ...args], {
    env: { ...process.env, PYTHONPATH: SCRIPTS, PYTHONUTF8: '1', NO_PROXY: '127.0.0.1,localhost' },
  });
  context.onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  // A script that fails before it has read its input is reported by its exit status.
  child.stdin.on('error', () => {}).end(input);
  return new Promise<string>((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => {
      if (status === 0) resolve(output.stdout);
      else reject(new Error(`Python ended with ${status ?? signal}:\n${output.stderr}`));
    });
  });
}
