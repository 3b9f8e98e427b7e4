import { execFile, spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test, type TestContext } from 'vitest';
import { needs } from '../../../support/requirements.js';
import { CLI, folderWith } from '../../cli/support.js';

const python = ['python3', '/usr/bin/python3'].find(
  (program) => spawnSync(program, ['-c', 'import nacl']).status === 0,
);

const LAUNCH = [process.execPath, CLI, 'launch'];

const NOISY_PEER = `
  console.error('loading');
  export default {
    async 'pro.runtime.adaptive_context'({ candidates }, host) {
      console.error('scoring', typeof process, { twice: 1, twice: 2 });
      const score = host.score ? await host.score() : 500;
      return { schema_version: 1, strategy: 'budget_relevance_v1', scores_milli: candidates.map(() => score) };
    },
  };`;

const NOISY_GRANTS = `
  process.on('exit', () => console.log('goodbye'));
  setInterval(() => process.stdout.write('tick'), 1);
  export function score() {
    process.emitWarning('old');
    process.stderr.write('scoring');
    return 250;
  }`;

describe.each([
  ['a socket pair', []],
  ['a socket of its own', ['--once']],
])('the Python launcher, over %s,', (_name, flags) => {
  // A busy machine must not fail a test, so the budget is wider than the reference host's.
  async function scoresFrom(context: TestContext, command: string[]) {
    needs(context, python !== undefined, 'Python with PyNaCl');
    const args = ['-B', 'examples/launcher/launcher.py', '--budget', '30', ...flags, ...command];
    return JSON.parse((await promisify(execFile)(python!, args)).stdout);
  }

  test('gets scores from the intelligence peer through a two-line wrapper', async (context) => {
    const script = `#!/bin/sh\nexec "${process.execPath}" "${CLI}" launch peerward:intelligence "$@"\n`;
    const wrapper = join(folderWith({ wrapper: script }), 'wrapper');
    chmodSync(wrapper, 0o700);
    expect(await scoresFrom(context, [wrapper])).toEqual([0.808, 0.179]);
  });

  test('hears nothing of a source file that logs and draws a warning', async (context) => {
    const peer = join(folderWith({ 'peer.js': NOISY_PEER }), 'peer.js');
    expect(await scoresFrom(context, [...LAUNCH, peer])).toEqual([0.5, 0.5]);
    const { stderr } = spawnSync(process.execPath, [CLI, 'launch', peer, '--describe', '--verbose']);
    expect(String(stderr)).toContain('warning:');
  });

  test('hears nothing of the grants of a configured peer in a process', async (context) => {
    const peers = { scorer: { from: './peer.js', isolation: 'process', grants: { module: './grants.mjs' } } };
    const files = { 'peer.js': NOISY_PEER, 'grants.mjs': NOISY_GRANTS, 'c.json': JSON.stringify({ peers }) };
    const config = join(folderWith(files), 'c.json');
    expect(await scoresFrom(context, [...LAUNCH, 'scorer', '--config', config])).toEqual([0.25, 0.25]);
  });

  test('gets a valid failure from a peer that throws', async (context) => {
    const source = "export default { 'pro.runtime.adaptive_context'() { throw new Error('no'); } };";
    const peer = join(folderWith({ 'peer.js': source }), 'peer.js');
    await expect(scoresFrom(context, [...LAUNCH, peer])).rejects.toMatchObject({
      stderr: 'launcher: the call failed: internal\n',
    });
  });
});
