import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished } from 'vitest';

export type Files = Record<string, string | Uint8Array | { link: string }>;

/** Writes files and links into a new folder, which goes when the test ends. */
export function folderWith(files: Files) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'peerward-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'object' && 'link' in content) symlinkSync(join(folder, content.link), path);
    else writeFileSync(path, content);
  }
  return folder;
}

/** The files of a package in `folder`. */
export function packageAt(folder: string, manifest: object, files: Files): Files {
  const all = { 'package.json': JSON.stringify(manifest), ...files };
  return Object.fromEntries(Object.entries(all).map(([name, content]) => [`${folder}/${name}`, content]));
}

/** Runs a test's own bundle where none of Node's globals exists, and returns its exports. */
export async function exportsOf({ bundle }: { bundle: string }, require = createRequire(import.meta.url)) {
  let namespace;
  await runInNewContext(
    bundle,
    {},
    { filename: 'peer.js' },
  )({ export: (given) => (namespace = given), require });
  return namespace;
}

export function mapOf({ bundle }: { bundle: string }) {
  return JSON.parse(Buffer.from(bundle.slice(bundle.lastIndexOf(',') + 1), 'base64').toString());
}

export function failureOf(work: Promise<unknown>) {
  return work.then(
    () => expect.unreachable('it should have failed'),
    (error) => error,
  );
}

/** All that a build shows of its sources, be it a result or an error. */
export function shownBy(outcome) {
  if (outcome instanceof Error) return `${outcome.message}\n${(outcome.cause as Error)?.message}`;
  return inspect([outcome, mapOf(outcome)], { depth: null, maxStringLength: null, maxArrayLength: null });
}
