/**
 * Builds a component, and its tests as a bundle of their own, which holds none of the component's files.
 * @module
 */
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { build, findRoot, readEntry } from './build.js';
import { versionOf } from './layout.js';
import { isInside, routeFrom } from '../support/paths.js';
import { readBundle } from './stored.js';
import type { BuildOptions } from './types.js';

interface ComponentSources extends Omit<BuildOptions, 'provide'> {
  source: string | URL;
  tests: string | URL;
  adapter?: string | URL | undefined;
}

interface BuiltComponent {
  component: string;
  tests: string;
  warnings: string[];
}

function refuse(message: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', message);
}

/** The nearest folder that contains every path. A folder as wide as the home folder is refused as a default root. */
function commonFolderOf(paths: string[]): string {
  const folders = paths.map((path) => dirname(path));
  let common = folders[0]!;
  const holdsAll = (): boolean => paths.every((path) => isInside(common, path));
  while (!holdsAll() && common !== dirname(common)) common = dirname(common);
  if (folders.includes(common) || !isInside(common, homedir())) return common;
  throw refuse(
    'the source, adapter and tests are not in the same project; set root to a folder that holds them',
  );
}

export async function buildComponent(given: ComponentSources): Promise<BuiltComponent> {
  const source = await readEntry(given.source, 'the source');
  const entry = given.adapter === undefined ? source : await readEntry(given.adapter, 'the adapter');
  const tests = await readEntry(given.tests, 'the tests');
  const paths = [source.path, entry.path, tests.path];
  const root = await findRoot(given.root ?? commonFolderOf(paths));
  const outside = paths.find((path) => !isInside(root, path));
  if (outside !== undefined) {
    throw refuse(`${quote(routeFrom(root, outside))} is outside root; set root to a folder that holds it`);
  }
  // File names are relative to the entry's folder, so the root does not affect the bundle.
  const jobFor = (path: string) =>
    ({ entry: { kind: 'file', path }, root, base: dirname(path), modules: given.modules }) as const;

  const component =
    versionOf(entry.text) === undefined
      ? await build(jobFor(entry.path))
      : { ...readBundle(entry.text), files: [{ path: entry.path, isOwn: true }] };
  const holds = (path: string): boolean => component.files.some((file) => file.path === path);
  if (!holds(source.path)) throw refuse('the adapter does not import the source; import it, or name another');
  if (holds(tests.path)) throw refuse('the tests are part of the component; put them in a file of their own');

  const ownFiles = component.files.filter(({ isOwn }) => isOwn).map(({ path }) => path);
  const linked = { entry: entry.path, files: [source.path, ...ownFiles] };
  const built = await build({ ...jobFor(tests.path), component: linked });
  const warnings = [...component.warnings, ...built.warnings];
  return { component: component.bundle, tests: built.bundle, warnings };
}
