/**
 * Runs a probe or a row in a new Node process, with no flags but those asked for.
 * @module
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { entryPath } from '../built.js';

/** `NODE_OPTIONS` could bring in a loader, which every worker would then start too. */
const CLEAN_ENV = { ...process.env, NODE_OPTIONS: '' };

export interface ChildResult<Report> {
  /** The JSON that the child printed. */
  report: Report;
  /** From starting the process to its first output. */
  firstOutputMs: number;
}

export async function runNode<Report>(
  name: string,
  args: string[],
  { flags = [], timeoutMs = 60_000 }: { flags?: string[]; timeoutMs?: number } = {},
): Promise<ChildResult<Report>> {
  const start = performance.now();
  const child = spawn(process.execPath, [...flags, entryPath(name), ...args], {
    env: CLEAN_ENV,
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: timeoutMs,
  });
  let firstOutputMs = NaN;
  child.stdout.once('readable', () => (firstOutputMs = performance.now() - start));
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error(`${name} ended with ${child.signalCode ?? child.exitCode}`);
  return { report: JSON.parse(output) as Report, firstOutputMs };
}

/** A folder for the files that probes read. */
export async function inScratchFolder<Value>(use: (folder: string) => Promise<Value>): Promise<Value> {
  const folder = await mkdtemp(join(tmpdir(), 'peerward-bench-'));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
