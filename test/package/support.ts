import { execFile, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

export const INSTALL_MS = 300_000;

// `npm test` describes this checkout to its children, and a nested npm would believe it.
export const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package_|lifecycle_|config_local_prefix)/.test(name),
  ),
);

/** Resolves to standard output, and rejects unless the program exits by itself with 0. */
export async function run(cwd: string, program: string, args: string[], timeout = 50_000, variables = {}) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: { ...env, ...variables }, timeout })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export function hasRegistry() {
  const args = ['view', 'commander', 'name', '--fetch-retries=0', '--prefer-online'];
  return spawnSync('npm', args, { timeout: 120_000 }).status === 0;
}

export function copyFromCheckout(names: string[], folder: string) {
  for (const name of names.filter(existsSync)) cpSync(name, join(folder, name), { recursive: true });
}

/** Packs a copy, so that no script can rebuild dist/ while other tests use it. Gives the tarball's path. */
export async function pack(folder: string) {
  const copy = join(folder, 'copy');
  copyFromCheckout(['package.json', 'README.md', 'LICENSE', ...manifest.files], copy);
  await run(copy, 'npm', ['pkg', 'delete', 'scripts.prepare']);
  await run(copy, 'npm', ['pack', '--pack-destination', folder]);
  return join(folder, `peerward-${manifest.version}.tgz`);
}

/** Installs into a new, empty project. */
export async function install(source: string, project: string) {
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  await run(project, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], INSTALL_MS);
}

function readmeExample() {
  const [, module] = /^```js\n(.*?)^```/ms.exec(readFileSync('README.md', 'utf8')) ?? [];
  const [importLine, names] = /^import (\{.*\}) from 'peerward';$/m.exec(module) ?? [];
  const [, printed] = /\/\/ prints: (.+)/.exec(module) ?? [];
  const body = module.replace(importLine, '');
  return { module, commonJs: `const ${names} = require('peerward');\n(async () => {${body}})();`, printed };
}

export async function expectWorkingInstall(project: string) {
  const { module, commonJs, printed } = readmeExample();
  expect(printed).toBeTruthy();
  for (const [name, source] of Object.entries({ 'example.mjs': module, 'example.cjs': commonJs })) {
    writeFileSync(join(project, name), source);
    expect(await run(project, process.execPath, [name])).toContain(printed);
  }

  const bin = join(project, 'node_modules/.bin/peerward');
  writeFileSync(join(project, 'double.ts'), 'export const double = (n: number) => n * 2;');
  expect(await run(project, bin, ['--version'])).toBe(`${manifest.version}\n`);
  expect(await run(project, bin, ['run', 'double.ts', '--input', '21'])).toBe('42\n');
  expect(await run(project, bin, ['build', 'peerward:intelligence', '-o', 'copy.peer'])).toMatch(/^sha256:/);
}
