/**
 * Runs the tests on each newer version of Node. They come from conda-forge, through micromamba, unless
 * the folders that hold their `node` are given as arguments.
 * @module
 */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

const VERSIONS = [22, 24];

function install(version: number): string {
  const prefix = join(tmpdir(), `peerward-node-${version}`);
  if (existsSync(join(prefix, 'bin', 'node'))) return join(prefix, 'bin');
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '-c', 'conda-forge', `nodejs=${version}`];
  if (spawnSync('micromamba', create, { stdio: 'inherit' }).status !== 0) {
    console.error(`Could not install Node ${version}. Install micromamba, or name your own Nodes:`);
    console.error('  npm run test:nodes -- <folder with node> <another>');
    process.exit(2);
  }
  return join(prefix, 'bin');
}

const given = process.argv.slice(2).map((folder) => resolve(folder));
for (const folder of given.length > 0 ? given : VERSIONS.map(install)) {
  const node = join(folder, 'node');
  console.log(`Node ${execFileSync(node, ['--version'], { encoding: 'utf8' })}`);
  const env = { ...process.env, PATH: `${folder}${delimiter}${process.env.PATH}` };
  const { status } = spawnSync(node, ['node_modules/vitest/vitest.mjs', 'run'], { stdio: 'inherit', env });
  if (status !== 0) process.exitCode = 1;
}
