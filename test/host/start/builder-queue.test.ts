import { execFileSync, type ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { expect, onTestFinished, test, vi } from 'vitest';
import { exportsOf, failureOf, folderWith } from '../bundle/support.js';

const children: ChildProcess[] = [];
subscribe('child_process', (message: { process: ChildProcess }) => children.push(message.process));
const liveBuilders = () => children.filter((child) => child.connected);

const NUMBERS = [1, 2, 3, 4, 5];
const answer = async (n: number) =>
  (await exportsOf(await buildPeer({ source: `export default ${n};` }))).default;

/** Starts a build that never ends, since its manifest is a pipe. Resolves once esbuild is reading that. */
async function occupyBuilder() {
  const folder = folderWith({ 'index.js': 'import "./a.js";', 'a.js': '' });
  execFileSync('mkfifo', [join(folder, 'package.json')]);
  const failure = failureOf(buildPeer(join(folder, 'index.js')));
  const pipe = await open(join(folder, 'package.json'), 'w');
  onTestFinished(() => pipe.close());
  return { failure };
}

test('when both builders are killed, only their builds fail, and two new builders take the rest', async () => {
  const running = [await occupyBuilder(), await occupyBuilder()];
  const queued = Promise.all(NUMBERS.map(answer));
  expect(liveBuilders()).toHaveLength(2);
  for (const builder of liveBuilders()) builder.kill('SIGKILL');
  for (const { failure } of running)
    expect((await failure).message).toBe('The builder process died or hung; try again: SIGKILL');
  expect(await queued).toEqual(NUMBERS);
  expect(liveBuilders()).toHaveLength(2);
});

test('builders that hang are killed, and queued builds are not charged for the wait', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const running = [await occupyBuilder(), await occupyBuilder()];
  const queued = Promise.all(NUMBERS.map(answer));
  await new Promise(setImmediate);
  vi.advanceTimersByTime(40_000);
  for (const { failure } of running) expect((await failure).message).toContain('it did not answer');
  expect(await queued).toEqual(NUMBERS);
});
