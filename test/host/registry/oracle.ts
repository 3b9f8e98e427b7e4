/**
 * Writes entries by docs/internals/registry-format.md alone, with none of the product's code.
 * @module
 */
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILES = {
  component: 'component.js',
  tests: 'tests.js',
  certificate: 'certificate.json',
  testOutput: 'test-output.json',
};

export const sha256 = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

export const folderOf = (store, cid) => join(store, `sha256-${cid.slice(7)}`);

export function readEntry(folder) {
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const artifacts = Object.fromEntries(Object.entries(FILES).map(([kind, name]) => [kind, read(name)]));
  return { ...artifacts, manifest: JSON.parse(read('manifest.json')) };
}

/** Computes every hash and the content id afresh, and gives that id. */
export function writeEntry(store, { manifest, write = canonical, ...artifacts }) {
  const hashes = Object.fromEntries(Object.keys(FILES).map((kind) => [kind, sha256(artifacts[kind])]));
  const text = write({ ...manifest, artifacts: hashes });
  const cid = sha256(text);
  const folder = folderOf(store, cid);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'manifest.json'), text);
  for (const [kind, name] of Object.entries(FILES)) writeFileSync(join(folder, name), artifacts[kind]);
  return cid;
}
