import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { folderWith } from '../../cli/support.js';

export const isolation = 'process';

/** The folder of a copy of the package, whose child's code is `change`d. */
export function copyOfPackage(change: (worker: string) => string) {
  const folder = folderWith({ 'package.json': '{"type":"module"}' });
  mkdirSync(join(folder, 'dist'));
  cpSync('dist', join(folder, 'dist'), { recursive: true });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  const worker = join(folder, 'dist/process-worker.cjs');
  writeFileSync(worker, change(readFileSync(worker, 'utf8')));
  return folder;
}

/** A host from such a copy, which has tried no guard yet. */
export async function hostOfCopy(change = (worker: string) => worker) {
  const folder = copyOfPackage(change);
  const { createHost } = await import(pathToFileURL(join(folder, 'dist/index.js')).href);
  const host = createHost({ workers: 2 });
  onTestFinished(() => host.close());
  return host;
}

/** The real child still answers the probe. */
export function withFalseChild(worker: string) {
  const falseChild = readFileSync(new URL('false-child.cjs', import.meta.url), 'utf8');
  return `'use strict'; if (process.argv[2] !== 'probe') {\n${falseChild}\nreturn; }\n${worker}`;
}

/** The error with which a false child's load fails. */
export function order(host, orders: object) {
  const bundle = `// peerward bundle 1\n${JSON.stringify(orders)}\n`;
  return host.load({ bundle }, { isolation }).catch((error) => error);
}
