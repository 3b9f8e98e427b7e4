import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);

// That page's example needs a broker, and is run with the other tests that do.
const examples = pages
  .filter((page) => page !== 'docs/nats.md')
  .flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/^```js\n(.*?)^```$/gms)].map(([, code], index) => ({
      name: `${page}, example ${index + 1}`,
      code,
    })),
  );

test('there are examples to run', () => expect(examples.length).toBeGreaterThan(3));

test.each(examples)('$name runs, and prints what it says', async ({ code }) => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', code]);
  for (const [, promised] of code.matchAll(/\/\/ prints: (.*)$/gm)) expect(stdout).toContain(promised);
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const targets = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    ([, target]) => target,
  );
  expect(targets.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
