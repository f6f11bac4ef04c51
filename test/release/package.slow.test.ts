// The package as a user gets it: packed, installed outside the checkout, and run with only Node, a shell and git on the PATH.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { followTutorial } from '../docs/tutorial.ts';
import { ROOT, scratch } from '../support/cli.ts';
import { createTopic, kafkaBrokers, produce } from '../support/kafka.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');
const manifest = JSON.parse(read(ROOT, 'package.json'));
const locked = Object.entries(JSON.parse(read(ROOT, 'package-lock.json')).packages).filter(
  ([path, { dev }]) => path && !dev,
);

let home, env, packed;

async function run(cwd, command, ...args) {
  const finished = promisify(execFile)(command, args, { cwd, env });
  return (await finished.catch(({ message, stdout }) => expect.fail(message + stdout))).stdout;
}

function start(cwd, ...args) {
  const child = spawn('eventfold', args, { cwd, env });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => (output += bytes));
  const says = (pattern) =>
    vi.waitFor(() => pattern.exec(output) ?? expect.fail(output), { timeout: 60_000 });
  return { child, says };
}

async function newProject(dir = scratch()) {
  await run(dir, 'eventfold', 'init');
  return dir;
}

beforeAll(async () => {
  home = mkdtempSync(join(tmpdir(), 'eventfold-'));
  mkdirSync(join(home, 'bin'));
  symlinkSync(process.execPath, join(home, 'bin/node'));
  for (const name of ['npm', 'sh', 'cat', 'git']) {
    const found = process.env.PATH.split(delimiter)
      .map((dir) => join(dir, name))
      .find(existsSync);
    symlinkSync(realpathSync(found), join(home, 'bin', name));
  }
  env = {
    HOME: home,
    PATH: ['bin', 'node_modules/.bin'].map((dir) => join(home, dir)).join(delimiter),
    // In a new home folder npm would ask its registry for a later version of itself.
    npm_config_update_notifier: 'false',
  };

  const packing = await run(
    ROOT,
    'npm',
    'pack',
    '--json',
    '--foreground-scripts=false',
    '--pack-destination',
    home,
  );
  const [{ filename, files }] = Object.values(JSON.parse(packing));
  packed = files.map(({ path }) => path);

  // Tests reach no registry, so npm finds the locked dependencies in place. It removes any that the package does not ask for.
  for (const path of ['node_modules/.bin', ...locked.map(([path]) => path)]) {
    if (existsSync(join(ROOT, path)))
      cpSync(join(ROOT, path), join(home, path), { recursive: true, verbatimSymlinks: true });
  }
  writeFileSync(join(home, 'package.json'), '{}');
  await run(home, 'npm', 'install', '--offline', '--no-audit', `./${filename}`);
});

afterAll(() => rmSync(home, { recursive: true, force: true }));

test('it holds what runs, with its licence and those of the code joined into it', () => {
  const copiedByCommands = /^(templates\/|src\/(flink\/java|compiler\/functions\/support|model)\/)/;
  const built = /^dist\/src\/.*(\.(c?js|d\.ts|css|html|svg)|LICENSES\.txt)$/;
  expect(packed.filter((path) => !copiedByCommands.test(path) && !built.test(path)).sort()).toEqual([
    ...['CHANGELOG.md', 'LICENSE', 'README.md', 'grammar/eventfold.tmLanguage.json', 'package.json'],
  ]);
  const entries = Object.values(manifest.imports).filter((path) => !path.includes('*'));
  expect(entries.filter((path) => !packed.includes(path.slice(2)))).toEqual([]);
  expect(read(home, 'node_modules/eventfold/dist/src/workbench/LICENSES.txt')).toContain('@codemirror/view');
  expect(read(home, 'node_modules/eventfold/dist/src/chunks/LICENSES.txt')).toContain('commander');
});

test('it depends on the packages that it loads, at the tested versions, and none needs a compiler', () => {
  const code = packed
    .filter((path) => /(?<!workbench)\.c?js$/.test(path))
    .map((path) => read(ROOT, path))
    .join('\n');
  const loaded = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).filter((name) =>
    new RegExp(`(from |import |\\()["\`]${name}["/]`).test(code),
  );
  // Fastify's, and held back because its later versions bring in a package that refuses Node 20.
  expect([...loaded, 'light-my-request'].sort()).toEqual(Object.keys(manifest.dependencies).sort());
  expect(Object.values(manifest.dependencies).filter((version) => !/^\d/.test(version))).toEqual([]);
  expect(locked.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);
});

test('init, check, test, ingest and serve, with the workbench', async () => {
  const dir = await newProject();
  expect(existsSync(join(dir, '.github/workflows/eventfold.yml'))).toBe(true);
  await run(dir, 'eventfold', 'check', '--strict');
  expect(await run(dir, 'eventfold', 'test')).toContain('3 tests passed');
  await run(dir, 'eventfold', 'ingest', 'events/parcels.jsonl');

  const { child, says } = start(dir, 'serve', '--port', '0');
  const [url] = await says(/http:\/\/127\.0\.0\.1:\d+/);
  const get = (path) => fetch(`${url}/${path}`);
  expect((await (await get('v1/queries/parcel_history?parcel=P-1001')).json()).rows).toHaveLength(3);
  expect(await (await get('v1/tables/parcel_activity')).json()).toMatchObject({ rows: 12 });
  const assets = [...(await (await get('')).text()).matchAll(/(?:href|src)="(.*?)"/g)].map(
    ([, path]) => path,
  );
  expect(assets).toContain('workbench.js');
  for (const path of assets) {
    const response = await get(path);
    expect([response.status, (await response.text()).length > 0], path).toEqual([200, true]);
  }
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('the tutorial', () => followTutorial(env));

test('run', async (context) => {
  const brokers = kafkaBrokers(context);
  const [dir, topic] = await Promise.all([newProject(), createTopic(brokers)]);
  const lines = read(dir, 'events/parcels.jsonl').trim().split('\n');
  await produce(
    brokers,
    topic,
    lines.map((value) => ({ value })),
  );
  writeFileSync(
    join(dir, 'mappings/parcels.map'),
    read(dir, 'mappings/parcels.map').replace('parcel-events', topic),
  );
  await run(dir, 'eventfold', 'run', '--brokers', brokers, '--until-caught-up');
  const count = await run(
    dir,
    'eventfold',
    'query',
    'SELECT count(*) AS n FROM parcel_activity',
    '--format',
    'json',
  );
  expect(JSON.parse(count)).toEqual([{ n: 12 }]);
});

test('compile writes the files that it does in the checkout', async () => {
  const project = join(ROOT, 'test/release/fixtures/language-1');
  for (const target of ['flink', 'ts']) {
    const args = ['compile', '--project', project, '--target', target, '--out', '.'];
    const [installed, checkout] = await Promise.all([
      run(scratch(), 'eventfold', ...args),
      run(scratch(), 'node', join(ROOT, manifest.bin.eventfold), ...args),
    ]);
    expect(installed).toMatch(/pom\.xml|index\.ts/);
    expect(installed).toBe(checkout);
  }
});

test('lsp', async () => {
  const { child, says } = start(scratch(), 'lsp');
  const params = { processId: null, rootUri: null, capabilities: {} };
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
  child.stdin.write(`Content-Length: ${request.length}\r\n\r\n${request}`);
  await says(/"completionProvider"/);
});

test("a user's TypeScript checks against the library's types, and runs", async () => {
  const dir = join(home, 'program');
  mkdirSync(join(dir, 'broken/mappings'), { recursive: true });
  writeFileSync(join(dir, 'broken/mappings/t.map'), 'TABLE;');
  await newProject(dir);
  cpSync(join(ROOT, 'test/release/consumer.mts'), join(dir, 'consumer.mts'));
  await run(
    ...[
      dir,
      'node',
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      'consumer.mts',
      '--strict',
      '--module',
      'nodenext',
    ],
    ...['--lib', 'es2023', '--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')],
  );
  await run(dir, 'node', 'consumer.mjs');
});

test('nothing tells anyone to fetch eventfold by its name, which is not ours on npm', () => {
  const files = ['docs', 'templates', '.github'].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path)),
  );
  const byName =
    /\b(npx|bunx|dlx|(npm|pnpm|yarn|bun)( global)? (i|install|add|exec))( +-\S+)* +eventfold(@|[\s`"']|$)/;
  const texts = [...files, 'README.md', 'Dockerfile', 'compose.yaml', ...packed].filter((path) =>
    /(\.(md|ya?ml|js)|Dockerfile)$/.test(path),
  );
  expect(texts.filter((path) => byName.test(read(ROOT, path)))).toEqual([]);
});
