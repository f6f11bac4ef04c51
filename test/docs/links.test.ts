import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.ts';

const DOCS = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const prose = (path: string) => readFileSync(path, 'utf8').replace(/^```[^]*?^```/gm, '');
const linksOf = (page: string) =>
  [
    ...prose(join(ROOT, page))
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?!https?:)([^)\s]+)\)/g),
  ].map((match) => match[1]);

function anchorsOf(path: string) {
  return [...prose(path).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.for(['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...DOCS])(
  'every link of %s leads somewhere',
  (page) => {
    const broken = linksOf(page).filter((link) => {
      const [file, anchor] = link.split('#');
      const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
    });
    expect(broken).toEqual([]);
  },
);

test("the manual's index lists every page", () => {
  const listed = ['README.md', ...linksOf('docs/README.md')].map((page) => `docs/${page}`);
  expect(listed).toEqual(expect.arrayContaining(DOCS));
});
