import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { nodeModuleNamed } from '../../shared/node-modules.js';
import { manifest } from './support.js';

const SCHEMAS = 'node_modules/@cyclonedx/cyclonedx-library/res/schema';

const read = (file: string) => readFileSync(file, 'utf8');
const readJson = (file: string) => JSON.parse(read(file));
const bom = JSON.parse(readFileSync('dist/bom.cdx.json', 'utf8'));
const nodeFiles = readdirSync('dist')
  .filter((name) => name.endsWith('.js'))
  .map((name) => `dist/${name}`);

const namesIn = (text: string, pattern: RegExp) =>
  [...new Set(Array.from(text.matchAll(pattern), ([, name]) => name))].sort();
const packagesInPaths = (paths: string[]) =>
  namesIn(paths.join('\n'), /^.*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);

/** esbuild puts a comment with its path before each file that it copies in. */
const copiedInto = (file: string) => packagesInPaths(namesIn(read(file), /^\s*\/\/ (\S+)$/gm));

const listedFor = (part: string) =>
  bom.components
    .filter(({ evidence }) => evidence.occurrences.some(({ location }) => location === part))
    .map(({ name }) => name);

/** Guest code that imports one of Node's modules gets the peer's own, and no package. */
const withoutNodeModules = {
  name: 'without-node-modules',
  setup: (builder) =>
    builder.onResolve({ filter: /^[a-z]/ }, ({ path }) =>
      nodeModuleNamed(path.replace(/\/$/, '')) ? { path, external: true } : undefined,
    ),
};

/** Minified code names no files, so this finds what the sources in a folder import. */
async function importedBy(folder: string) {
  const { metafile } = await build({
    entryPoints: [`${folder}/**/*.ts`],
    outdir: 'unused',
    plugins: [withoutNodeModules],
    bundle: true,
    write: false,
    metafile: true,
  });
  return packagesInPaths(Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)));
}

test('the code that runs in Node holds no copy of a package', () => {
  expect(nodeFiles).toContain('dist/thread-worker.js');
  expect(nodeFiles.flatMap(copiedInto)).toEqual([]);
});

test('every package that the code loads is a dependency, and every dependency is loaded', () => {
  const code = nodeFiles.map(read).join('\n');
  const specifiers = [
    ...namesIn(code, /^import (?:[^;]*? from )?"([^"]+)";$/gm),
    ...namesIn(code, /\bimport\("([^"]+)"\)[;.,)]/g),
    ...namesIn(code, /(?:loadPackage|createRequire\d*\(file\)|import\.meta\.url\)\.resolve)\(["`]([^"`]+)/g),
  ];
  const packages = specifiers.filter((specifier) => !/^(\.|node:)/.test(specifier));
  const loaded = packagesInPaths(packages.map((specifier) => `node_modules/${specifier}/`));
  expect(loaded).toEqual(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).sort());
});

test('dist/ holds no code but that which these tests check', () => {
  const others = readdirSync('dist').filter((name) => !/\.(js|json|txt)$/.test(name) && name !== 'types');
  expect(others).toEqual([
    'guest',
    'intelligence.peer',
    'process',
    'process-worker.cjs',
    'report',
    'templates',
    'traced-packages.cjs',
  ]);
});

test('every package that is built in is in the bill of materials', async () => {
  const [, map] = /;base64,(\S+)\s*$/.exec(read('dist/intelligence.peer'));
  const { sources } = JSON.parse(Buffer.from(map, 'base64').toString());
  const found = {
    'dist/guest/': await importedBy('peer/guest'),
    'dist/intelligence.peer': packagesInPaths(sources),
    'dist/process/': [...copiedInto('dist/process/main.js'), ...(await importedBy('peer/guest'))],
    'dist/report/': await importedBy('host/graph/report/page'),
  };
  for (const [part, names] of Object.entries(found)) {
    expect(names, part).not.toEqual([]);
    expect(listedFor(part), part).toEqual(expect.arrayContaining(names));
  }
});

test('the bill of materials gives the locked version and the licence of each package', () => {
  const { packages } = readJson('package-lock.json');
  for (const { name, version, licenses } of bom.components) {
    const locked = packages[`node_modules/${name}`];
    expect({ version, license: licenses[0].license.id }).toEqual({
      version: locked.version,
      license: locked.license,
    });
    expect(read('dist/NOTICES.txt').split('\n')).toContain(name);
  }
});

test('the bill of materials is valid CycloneDX, with nothing that differs between builds', () => {
  const ajv = new Ajv({ strict: false, validateFormats: false });
  for (const name of ['spdx.SNAPSHOT.schema.json', 'jsf-0.82.SNAPSHOT.schema.json'])
    ajv.addSchema(readJson(join(SCHEMAS, name)), `http://cyclonedx.org/schema/${name}`);
  ajv.validate(readJson(join(SCHEMAS, `bom-${bom.specVersion}.SNAPSHOT.schema.json`)), bom);
  expect(ajv.errors).toBeNull();
  expect(bom).not.toHaveProperty('serialNumber');
  expect(bom.metadata).not.toHaveProperty('timestamp');
});

test.each(['acorn', 'canonicalize', 'quickjs-wasi', 'tinypool'])('%s has an exact version', (name) => {
  expect(manifest.dependencies[name]).toMatch(/^\d+\.\d+\.\d+$/);
});
