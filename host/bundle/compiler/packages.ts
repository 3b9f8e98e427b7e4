/**
 * Finds installed packages, and reads what esbuild's resolver does not pass on from their manifests.
 * @module
 */
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, extname, join, posix, sep } from 'node:path';
import { isRecord } from '../../../shared/options.js';
import { isInside, packageNameOf, routeFrom } from '../paths.js';
import { cleanText } from '../text.js';

export interface Package {
  name: string;
  /** A real path. */
  folder: string;
}

const STORE = `${sep}node_modules${sep}`;

/** The package that holds a real path, if that lies in a `node_modules` folder. */
export function installedPackageOf(path: string): Package | undefined {
  const at = path.lastIndexOf(STORE);
  if (at === -1) return undefined;
  const store = path.slice(0, at + STORE.length);
  const name = packageNameOf(routeFrom(store, path));
  return name === undefined ? undefined : { name, folder: join(store, name) };
}

function* foldersUpFrom(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

/** Looks for a package as Node does. `installedIn` holds the `node_modules` that has it, or a link to it. */
export function findPackage(name: string, from: string): (Package & { installedIn: string }) | undefined {
  for (const installedIn of foldersUpFrom(from)) {
    const path = join(installedIn, 'node_modules', name);
    if (existsSync(path)) return { name, folder: realpathSync.native(path), installedIn };
  }
  return undefined;
}

function readManifest(folder: string): Record<string, unknown> | undefined {
  try {
    const manifest: unknown = JSON.parse(cleanText(readFileSync(join(folder, 'package.json'), 'utf8')));
    return isRecord(manifest) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

/** Reads each `package.json` once in a build. */
export class Manifests {
  readonly #byFolder = new Map<string, Record<string, unknown> | undefined>();

  #in(folder: string): Record<string, unknown> | undefined {
    if (!this.#byFolder.has(folder)) this.#byFolder.set(folder, readManifest(folder));
    return this.#byFolder.get(folder);
  }

  /** Whether the nearest manifest says `"type": "module"`, which changes how a file imports CommonJS. */
  isModule(owner: Package, path: string): boolean {
    for (const folder of foldersUpFrom(dirname(path))) {
      if (!isInside(owner.folder, folder)) break;
      const manifest = this.#in(folder);
      if (manifest !== undefined) return manifest.type === 'module';
    }
    return false;
  }

  /** What the `browser` field turns into empty modules. */
  #disabledBy(owner: Package): string[] {
    const browser = this.#in(owner.folder)?.browser;
    return isRecord(browser) ? Object.keys(browser).filter((key) => browser[key] === false) : [];
  }

  disablesImport(owner: Package, specifier: string): boolean {
    return this.#disabledBy(owner).includes(specifier);
  }

  disablesFile(owner: Package, path: string): boolean {
    const route = routeFrom(owner.folder, path);
    const stem = route.slice(0, route.length - extname(route).length);
    return this.#disabledBy(owner).some(
      (key) => posix.normalize(key) === route || key === `./${stem}` || `${key}/index` === `./${stem}`,
    );
  }
}
