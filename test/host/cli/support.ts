import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const CLI = resolve('dist/cli.js');

export const ECHO = ['run', '-e', 'return input'];

/** A folder with these files, for the length of one test. */
export function folderWith(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function start(args: string[], cwd?: string) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd });
  onTestFinished(() => void child.kill());
  // The command may end before it has read all its input.
  child.stdin.on('error', () => undefined);
  return { child, exited: once(child, 'exit').then(([code]) => code) };
}

export async function peerward(
  args: string[],
  { cwd, stdin }: { cwd?: string; stdin?: string | Buffer } = {},
) {
  const { child, exited } = start(args, cwd);
  child.stdin.end(stdin);
  const [code, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}

export function records(stdout: string) {
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function utf16(content: string) {
  return Buffer.from(`\uFEFF${content}`, 'utf16le');
}
