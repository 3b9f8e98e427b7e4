/**
 * Finds installed packages, and reads what esbuild's resolver does not pass on from their manifests.
 * @module
 */
import { dirname, isAbsolute, join, posix, sep } from 'node:path';
import { isRecord } from '../../../shared/options.js';
import { packageNameOf } from '../../support/package-names.js';
import { isInside, routeFrom } from '../../support/paths.js';
import { cleanText } from '../../support/lines.js';
import type { FileSystem } from './file-system.js';

export interface Package {
  name: string;
  /** A real path. */
  folder: string;
}

export interface FoundPackage extends Package {
  /** The folder whose `node_modules` has the package, or a link to it. */
  installedIn: string;
}

export interface SourceFile {
  /** A real path. */
  path: string;
  /** Left out for the author's own files. */
  owner?: Package;
}

/** Where an import leads, before the import rules have seen it. */
export interface Resolved {
  path: string;
  sideEffects: boolean;
  /** If so, `path` is the name of one of Node's modules. */
  isBuiltIn?: boolean;
}

const STORE = `${sep}node_modules${sep}`;

export function isPath(specifier: string): boolean {
  return /^\.\.?(?:[/\\]|$)/.test(specifier) || isAbsolute(specifier);
}

/** The package that holds a real path, if that lies in a `node_modules` folder. */
export function installedPackageOf(path: string): Package | undefined {
  const at = path.lastIndexOf(STORE);
  if (at === -1) return undefined;
  const store = path.slice(0, at + STORE.length);
  const name = packageNameOf(routeFrom(store, path));
  return name === undefined ? undefined : { name, folder: join(store, name) };
}

export function* foldersUpFrom(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

/** Looks for a package as Node does. */
export function findPackage(files: FileSystem, name: string, from: string): FoundPackage | undefined {
  for (const installedIn of foldersUpFrom(from)) {
    const path = join(installedIn, 'node_modules', name);
    if (files.exists(path)) return { name, folder: files.realPath(path), installedIn };
  }
  return undefined;
}

/**
 * Whether a real path is a folder that a package manager filled: `node_modules/name`, or a folder of its own
 * layout, such as Yarn's `node_modules/.store/name-1.0/package`. A folder within a package is not one.
 */
export function isInstalled(folder: string): boolean {
  return folder.includes(STORE) && (installedPackageOf(folder)?.folder ?? folder) === folder;
}

/** Whether a real path lies in a `node_modules` folder in or above `folder`, where pnpm keeps its packages too. */
export function isInstalledAround(folder: string, path: string): boolean {
  return [...foldersUpFrom(folder)].some((above) => isInside(join(above, 'node_modules'), path));
}

function readManifest(files: FileSystem, folder: string): Record<string, unknown> | undefined {
  const bytes = files.read(join(folder, 'package.json'));
  if (typeof bytes === 'string') return undefined;
  try {
    const manifest: unknown = JSON.parse(cleanText(bytes.toString()));
    return isRecord(manifest) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

/** Reads each `package.json` once in a build. */
export class Manifests {
  readonly #byFolder = new Map<string, Record<string, unknown> | undefined>();
  readonly files: FileSystem;

  constructor(files: FileSystem) {
    this.files = files;
  }

  in(folder: string): Record<string, unknown> | undefined {
    if (!this.#byFolder.has(folder)) this.#byFolder.set(folder, readManifest(this.files, folder));
    return this.#byFolder.get(folder);
  }

  hasMatchingName({ name, folder }: Package): boolean {
    return this.in(folder)?.name === name;
  }

  /** The workspace package below `root` that holds a real path: one that a `node_modules` folder links to. */
  workspacePackageOf(path: string, root: string): Package | undefined {
    for (const folder of foldersUpFrom(dirname(path))) {
      if (folder === root || !isInside(root, folder)) break;
      const name = this.in(folder)?.name;
      if (typeof name === 'string' && findPackage(this.files, name, folder)?.folder === folder)
        return { name, folder };
    }
    return undefined;
  }

  #nearest(owner: Package, path: string): Record<string, unknown> {
    for (const folder of foldersUpFrom(dirname(path))) {
      if (!isInside(owner.folder, folder)) break;
      const manifest = this.in(folder);
      if (manifest !== undefined) return manifest;
    }
    return {};
  }

  /** Whether the nearest manifest says `"type": "module"`, which changes how a file imports CommonJS. */
  isModule(owner: Package, path: string): boolean {
    return this.#nearest(owner, path).type === 'module';
  }

  /**
   * Resolves a path in a package without esbuild, if only a `browser` field could affect it. esbuild lists the whole folder
   * for each import, which takes quadratic time in a package of thousands of files.
   */
  plainFile(owner: Package, written: string): Resolved | undefined {
    const path = [written, `${written}.js`].find((candidate) => this.files.exists(candidate));
    if (path === undefined || !this.files.isFile(path)) return undefined;
    const { sideEffects } = this.#nearest(owner, path);
    return Array.isArray(sideEffects) ? undefined : { path, sideEffects: sideEffects !== false };
  }

  /** Whether a `browser` field may replace some of the files around this one. */
  hasBrowserMap({ path, owner }: SourceFile): boolean {
    if (owner === undefined) return false;
    return isRecord(this.#nearest(owner, path).browser) || isRecord(this.in(owner.folder)?.browser);
  }

  /** The files that a package's `browser` field replaces, as it writes them. */
  replacedFiles({ folder }: Package): string[] {
    const browser = this.in(folder)?.browser;
    return isRecord(browser) ? Object.keys(browser).filter((key) => key.startsWith('./')) : [];
  }

  /** Whether a package has a build that only bundlers take, by the `module` field or condition. */
  hasModuleBuild({ folder }: Package): boolean {
    const { module, exports } = this.in(folder) ?? {};
    return exports === undefined ? module !== undefined : JSON.stringify(exports).includes('"module":');
  }

  /** What the `browser` field turns into empty modules. */
  #disabledBy(owner: Package): string[] {
    const browser = this.in(owner.folder)?.browser;
    return isRecord(browser) ? Object.keys(browser).filter((key) => browser[key] === false) : [];
  }

  disablesImport(owner: Package, specifier: string): boolean {
    return this.#disabledBy(owner).includes(specifier);
  }

  disablesFile(owner: Package, path: string): boolean {
    const stemOf = (route: string): string => posix.normalize(route).replace(/(?:\/index)?(?:\.js)?$/, '');
    const stem = stemOf(routeFrom(owner.folder, path));
    // A key such as `util` means that package, not the file `util.js`.
    return this.#disabledBy(owner).some((key) => /^\.\/|\.js$/.test(key) && stemOf(key) === stem);
  }
}
