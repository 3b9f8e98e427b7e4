/**
 * Installs the rivals if need be, and builds `bench/dist`, so that nothing measured runs under a
 * TypeScript loader.
 * @module
 */
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundle, bundleForNode } from './bundle.js';

/** A copy of the lockfile that the last whole install was made from. */
const INSTALLED = 'node_modules/.installed-lock.json';

/**
 * `run` passes every source through TypeScript if it can find that package, and here it would find
 * peerward's. Its users need not pay that for JavaScript, so a package that exports nothing hides it.
 */
function hideTypeScriptFromRun(): void {
  const folder = 'node_modules/run/node_modules/typescript';
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'typescript', exports: {} }));
}

function installRivals(): void {
  const lock = readFileSync('package-lock.json', 'utf8');
  if (existsSync(INSTALLED) && readFileSync(INSTALLED, 'utf8') === lock) return;
  console.error('Installing the rivals. Compiling isolated-vm takes a few minutes, once.');
  const env: NodeJS.ProcessEnv = { ...process.env, npm_config_build_from_source: 'true' };
  const nodeFolder = resolve(process.execPath, '../..');
  // Where Node came with its headers, node-gyp need not download them.
  if (existsSync(join(nodeFolder, 'include/node/node.h'))) env.npm_config_nodedir = nodeFolder;
  execSync('npm ci --no-audit --no-fund', { env, stdio: ['ignore', process.stderr, process.stderr] });
  writeFileSync(INSTALLED, lock);
}

function filesIn(folder: string): string[] {
  return readdirSync(folder).map((file) => join(folder, file));
}

process.chdir(import.meta.dirname);
installRivals();
hideTypeScriptFromRun();
rmSync('dist', { recursive: true, force: true });
await Promise.all([
  bundleForNode(['main.ts', 'row-process.ts', ...filesIn('workers'), ...filesIn('probes')]),
  bundle(filesIn('jobs'), 'dist/modules', { format: 'esm' }),
  bundle(filesIn('jobs'), 'dist/scripts', { format: 'iife', globalName: 'job' }),
  bundle(filesIn('guests'), 'dist/scripts', { format: 'iife', globalName: 'guest' }),
]);
