// The projects in fixtures/language-* are frozen: see fixtures/README.md.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { grammarNodes, tokenMatcher } from '../../grammar/chevrotain.ts';
import { MapParser } from '../../grammar/parser.ts';
import { KEYWORDS, SYMBOLS } from '../../grammar/tokens.ts';
import { parseMapFile } from '../../src/compiler/syntax/parse.ts';
import { GROUPS } from '../../src/compiler/functions/catalogue.ts';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { cli, ROOT, scratch } from '../support/cli.ts';

const FIXTURES = join(ROOT, 'test/release/fixtures');
const PROJECTS = readdirSync(FIXTURES).filter((name) => name.startsWith('language-'));

const mapsOf = (project) =>
  readdirSync(join(FIXTURES, project, 'mappings'))
    .filter((name) => name.endsWith('.map'))
    .map((name) => readFileSync(join(FIXTURES, project, 'mappings', name), 'utf8'));

describe.each(PROJECTS)('%s', (project) => {
  const eventfold = (...args) => cli(join(FIXTURES, project), ...args);

  // Not with --strict: a later version may have more to warn of.
  test('has no error, and its saved queries bind', async () => {
    const { status, stdout } = await eventfold('check', '--format', 'json');
    expect(JSON.parse(stdout).diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(status).toBe(0);
  });

  test('passes its TESTs', async () => {
    const count = mapsOf(project)
      .join('\n')
      .match(/^TEST /gm).length;
    expect(await eventfold('test')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`${count} tests passed`),
    });
  });

  test.for(['ts', 'avro', 'sql', 'flink'])('compiles to %s', async (target) => {
    const out = scratch();
    const isRefused = target === 'flink' && project.endsWith('-not-flink');
    expect(await eventfold('compile', '--target', target, '--out', out)).toMatchObject({
      status: isRefused ? 1 : 0,
    });
    expect(readdirSync(out).length === 0).toBe(isRefused);
  });
});

/** Every object in `value`, at any depth. */
function objectsIn(value, found = new Set()) {
  if (typeof value !== 'object' || value === null || found.has(value)) return found;
  found.add(value);
  for (const inner of Object.values(value)) objectsIn(inner, found);
  return found;
}

describe('between them, the projects use', () => {
  const tokensByRule = new Map();
  const called = [];
  function collect({ name, children }) {
    if (name === 'call') called.push(Object.values(children.name[0].children)[0][0].image.toLowerCase());
    if (!tokensByRule.has(name)) tokensByRule.set(name, []);
    for (const child of Object.values(children).flat()) {
      if (child.children) collect(child);
      else tokensByRule.get(name).push(child);
    }
  }
  for (const text of PROJECTS.flatMap(mapsOf)) parseMapFile('any.map', text, collect);

  const terminalsOf = (node) => {
    if (node instanceof grammarNodes.Terminal) return [node.terminalType];
    return node instanceof grammarNodes.NonTerminal ? [] : node.definition.flatMap(terminalsOf);
  };

  test('every rule of the grammar, and every token that each can take', () => {
    const rules = Object.entries(new MapParser().getGAstProductions());
    const unused = rules.flatMap(([name, rule]) => {
      const tokens = tokensByRule.get(name);
      if (!tokens) return [name];
      return terminalsOf(rule)
        .filter((type) => !tokens.some((token) => tokenMatcher(token, type)))
        .map((type) => `${type.name} in ${name}`);
    });
    expect(rules.length).toBeGreaterThan(50);
    expect(unused).toEqual([]);
  });

  test('every keyword and sign', () => {
    const used = new Set([...tokensByRule.values()].flat().map(({ tokenType }) => tokenType));
    const unused = [...KEYWORDS.values(), ...SYMBOLS].filter((type) => !used.has(type));
    expect(unused.map(({ name }) => name)).toEqual([]);
  });

  test('every function and operator', () => {
    const nodes = [...objectsIn(PROJECTS.map((project) => loadPlan(join(FIXTURES, project)).tables))];
    const used = new Set([...called, ...nodes.filter(({ op }) => op === 'call').map(({ name }) => name)]);
    // The projects also compile for Flink, so a function joins them once it has its Java.
    const names = GROUPS.flatMap(({ definitions }) => definitions)
      .filter(({ java, signatures }) => java || !signatures.some(({ code }) => code))
      .map(({ name }) => name);
    expect(names.filter((name) => !used.has(name))).toEqual([]);
  });
});
