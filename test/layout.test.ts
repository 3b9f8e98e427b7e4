import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const files = ['host', 'peer', 'shared'].flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name)),
);

/** Imports of types count too. */
const importsOf = new Map(
  files.map((file) => {
    const paths = readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)\.js';/g);
    return [file, [...paths].map(([, path]) => `${join(dirname(file), path)}.ts`)];
  }),
);

function reachedFrom(starts) {
  const reached = new Set(starts);
  for (const file of reached) for (const imported of importsOf.get(file)) reached.add(imported);
  return reached;
}

test('no file imports itself by way of others', () => {
  expect(files.length).toBeGreaterThan(100);
  expect(files.filter((file) => reachedFrom(importsOf.get(file)).has(file))).toEqual([]);
});

test('shared/ holds the wire protocol, and otherwise only what both sides import', () => {
  const sides = ['host', 'peer'].map((side) => reachedFrom(files.filter((file) => file.startsWith(side))));
  const shared = files.filter(
    (file) => file.startsWith('shared') && !file.startsWith(join('shared', 'wire')),
  );
  expect(shared.filter((file) => !sides.every((reached) => reached.has(file)))).toEqual([]);
});
