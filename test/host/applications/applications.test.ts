import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ISOLATIONS } from '../../support/hosts.js';

const here = (name) => resolve('test/host/applications', name);

async function node(args, env = {}) {
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  return stdout.trim();
}

/** A project folder whose packages are links to this one's. */
function project() {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const modules = join(folder, 'node_modules');
  mkdirSync(modules);
  for (const name of readdirSync('node_modules')) {
    symlinkSync(resolve('node_modules', name), join(modules, name));
  }
  for (const name of ['dist', 'package.json'])
    cpSync(name, join(modules, 'peerward', name), { recursive: true });
  return folder;
}

async function bundled(entry, folder, options) {
  const outfile = join(folder, options.format === 'esm' ? 'app.mjs' : 'app.cjs');
  await build({
    entryPoints: [here(entry)],
    outfile,
    bundle: true,
    platform: 'node',
    logLevel: 'silent',
    ...options,
  });
  return outfile;
}

describe.each(ISOLATIONS)('a host with a peer in a %s works, and lets Node exit,', (isolation) => {
  const env = { ISOLATION: isolation };
  const application = here('application.js');

  test.each([
    ['plainly', [application]],
    ['under tsx', ['--import', 'tsx', application]],
    ['under --inspect', ['--inspect=127.0.0.1:0', application]],
    ['under --max-old-space-size', ['--max-old-space-size=48', application]],
    ['inside a worker thread', [here('in-worker.js')]],
  ])('%s', async (_, args) => {
    expect(await node(args, env)).toBe('ERR_MEMORY 42');
  });

  test('under NODE_OPTIONS', async () => {
    expect(await node([application], { ...env, NODE_OPTIONS: '--max-old-space-size=8192' })).toBe(
      'ERR_MEMORY 42',
    );
  });

  test.each(['esm', 'cjs'])('bundled by esbuild as %s, with peerward external', async (format) => {
    const file = await bundled('application.js', project(), { format, external: ['peerward'] });
    expect(await node([file], env)).toBe('ERR_MEMORY 42');
  });
});

describe('a worker that cannot start gives one diagnostic, and is not tried again and again', () => {
  test.each(['cjs', 'esm'])('when peerward itself was bundled as %s', async (format) => {
    const file = await bundled('many-scripts.js', project(), {
      format,
      external: ['esbuild', 'tinypool', ...(format === 'esm' ? ['piscina'] : [])],
    });
    const { threads, outcomes } = JSON.parse(await node([file]));
    expect(outcomes).toEqual([expect.stringMatching(/^ERR_CRASHED .*has inlined peerward.*as external/)]);
    expect(threads).toBeLessThanOrEqual(1);
  });
});
