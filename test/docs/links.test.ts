import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { manifest } from '../package/support.js';
import { ALL_PAGES, anchorsOf, linksOf, MANUAL } from './pages.js';

function targetsOf(page: string) {
  return linksOf(page)
    .filter((link) => !/^https?:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split('#');
      return { link, file: path ? join(dirname(page), path) : page, anchor };
    });
}

const isBroken = ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));

test.each(ALL_PAGES)('each link in %s leads to a file and a heading', (page) => {
  expect(
    targetsOf(page)
      .filter(isBroken)
      .map(({ link }) => link),
  ).toEqual([]);
});

test('the manual links only to what the package holds', () => {
  const shipped = ['README.md', 'LICENSE', ...manifest.files];
  const isShipped = ({ file }) => shipped.includes(file.split('/')[0]);
  expect(MANUAL.flatMap(targetsOf).filter((target) => !isShipped(target))).toEqual([]);
});

test('the contents page lists every page', () => {
  const listed = ['README.md', 'docs/README.md', ...targetsOf('docs/README.md').map(({ file }) => file)];
  expect(MANUAL.filter((page) => !listed.includes(page))).toEqual([]);
});

test('each page that a message or a comment names exists', () => {
  const named = ['host', 'peer', 'shared', 'templates', 'examples']
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && /\.(ts|js|py|yaml)$/.test(entry.name))
    .flatMap((entry) => [
      ...readFileSync(join(entry.parentPath, entry.name), 'utf8').matchAll(
        /\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g,
      ),
    ])
    .map(([link, file, anchor]) => ({ link, file, anchor }));
  expect(named.length).toBeGreaterThan(10);
  expect(named.filter(isBroken).map(({ link }) => link)).toEqual([]);
});
