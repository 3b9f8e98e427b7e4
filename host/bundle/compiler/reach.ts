/**
 * The import rules: which files a peer's source may pull into its bundle. The author controls the text and
 * everything under `root`, links and manifests too, so every verdict is on a file's real path.
 * @module
 */
import { existsSync, realpathSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { quote, suggest } from '../../../shared/options.js';
import { packageNameOf } from '../../../shared/package-names.js';
import type { BuildJob } from '../job.js';
import { isInside, routeFrom } from '../paths.js';
import {
  findPackage,
  type FoundPackage,
  installedPackageOf,
  isInstalledAround,
  type Manifests,
  type Package,
  type Resolved,
} from './packages.js';

export interface SourceFile {
  /** A real path. */
  path: string;
  /** Left out for the author's own files. */
  owner?: Package;
}

export type Verdict =
  | { kind: 'file'; file: SourceFile; sideEffects: boolean }
  /** A package's `browser` field asks for an empty module. */
  | { kind: 'empty' }
  /** `absent`: there is nothing to import. `refused`: there may be, but not for this peer. */
  | { kind: 'absent' | 'refused'; reason: string };

/** esbuild's resolver, for one import. */
export type Resolve = (from: string) => Promise<Resolved | undefined>;

const IS_BUILT_IN = 'a peer has no Node modules; do that work in the host and give the peer a grant for it';
const OUTSIDE_ROOT = 'it is outside root; move it there, or set root to a folder that holds it';
const OUTSIDE_PACKAGE = 'it leads outside the package';
const LINKED_OUT =
  'it is a link to a folder that is not an installed package; name it in modules to allow it';

const refused = (reason: string): Verdict => ({ kind: 'refused', reason });
const absent = (reason: string): Verdict => ({ kind: 'absent', reason });

function isPath(specifier: string): boolean {
  return /^\.\.?(?:[/\\]|$)/.test(specifier) || isAbsolute(specifier);
}

/** Says why an import failed, without echoing an absolute path. */
export function cannotImport(specifier: string, reason: string): string {
  const isLocated = isAbsolute(specifier) || /^file:/i.test(specifier);
  return `Cannot import ${quote(isLocated ? `…/${basename(specifier)}` : specifier)}: ${reason}`;
}

export class Reach {
  readonly #job: BuildJob;
  readonly #manifests: Manifests;

  constructor(job: BuildJob, manifests: Manifests) {
    this.#job = job;
    this.#manifests = manifests;
  }

  /** `importer` is left out for the text of a source or script. */
  async judge(specifier: string, importer: SourceFile | undefined, find: Resolve): Promise<Verdict> {
    const early = this.#judgeSpecifier(specifier, importer);
    if (early !== undefined) return early;
    const from = importer === undefined ? this.#job.root : dirname(importer.path);
    const found = this.#plainFile(specifier, importer?.owner, from) ?? (await find(from));
    if (found === undefined) return this.#notFound(specifier, from);

    // For a file that a `browser` field disables, esbuild gives the path as it was written.
    if (!existsSync(found.path)) return { kind: 'empty' };
    const path = realpathSync.native(found.path);
    const file = this.#place(path, specifier, importer, from);
    if (typeof file === 'string') return refused(file);
    if (file.owner !== undefined && this.#manifests.disablesFile(file.owner, path)) return { kind: 'empty' };
    // A manifest above root has no say over the author's files.
    return { kind: 'file', file, sideEffects: file.owner === undefined || found.sideEffects };
  }

  #plainFile(specifier: string, owner: Package | undefined, from: string): Resolved | undefined {
    // `./name/` and `.` mean a folder, even beside `name.js`.
    if (owner === undefined || !isPath(specifier) || /[./\\]$/.test(specifier)) return undefined;
    return this.#manifests.plainFile(owner, resolve(from, specifier));
  }

  /** What can be settled without the disk, so that the answer does not tell whether an outside file exists. */
  #judgeSpecifier(specifier: string, importer: SourceFile | undefined): Verdict | undefined {
    const { root, modules } = this.#job;
    const owner = importer?.owner;
    if (importer !== undefined && isPath(specifier)) {
      if (isInside(owner?.folder ?? root, resolve(dirname(importer.path), specifier))) return undefined;
      return refused(owner === undefined ? OUTSIDE_ROOT : OUTSIDE_PACKAGE);
    }
    if (owner !== undefined && this.#manifests.disablesImport(owner, specifier)) return { kind: 'empty' };
    if (specifier.startsWith('node:')) return absent(IS_BUILT_IN);
    if (isPath(specifier)) return refused('text has no files of its own; load the peer from a path instead');
    if (specifier.split(/[/\\]/).includes('..')) return refused(OUTSIDE_PACKAGE);

    const name = packageNameOf(specifier);
    if (name === undefined) {
      const isAlias = importer !== undefined && specifier.startsWith('#');
      return isAlias ? undefined : refused('only relative paths and package names can be imported');
    }
    if (importer !== undefined || modules.includes(name)) return undefined;
    if (isBuiltin(specifier)) return absent(IS_BUILT_IN);
    return refused(
      `it is not named in modules; ${modules.length > 0 ? suggest(name, modules) : 'add it there'}`,
    );
  }

  #notFound(specifier: string, from: string): Verdict {
    if (isBuiltin(specifier)) return absent(IS_BUILT_IN);
    const name = packageNameOf(specifier);
    if (name === undefined) return absent('there is no such file; check its spelling and letter case');
    if (findPackage(name, from) === undefined)
      return absent(`it is not installed; run "npm install ${name}"`);
    return absent('the package has no such file, or offers it only to Node');
  }

  /** Finds whose file a real path is, or says why it is out of reach. */
  #place(
    path: string,
    specifier: string,
    importer: SourceFile | undefined,
    from: string,
  ): SourceFile | string {
    const { root, entry } = this.#job;
    const installed = installedPackageOf(path);
    const within = (outer: Package): SourceFile => {
      const isNested = installed !== undefined && isInside(outer.folder, installed.folder);
      return { path, owner: isNested ? installed : outer };
    };
    if (entry.kind === 'file' && isInside(root, path)) {
      const isInStore = routeFrom(root, path).split('/').includes('node_modules');
      return { path, owner: isInStore ? installed : undefined };
    }
    if (importer?.owner !== undefined && isInside(importer.owner.folder, path)) return within(importer.owner);

    const name = packageNameOf(specifier);
    // A file's `browser` or `imports` field may put another package in place of the one that it named.
    for (const candidate of importer === undefined ? [name] : [name, installed?.name]) {
      const found = candidate === undefined ? undefined : findPackage(candidate, from);
      if (found === undefined || !isInside(found.folder, path)) continue;
      return this.#isTrusted(found) ? within(found) : LINKED_OUT;
    }
    return importer?.owner === undefined && name === undefined ? OUTSIDE_ROOT : OUTSIDE_PACKAGE;
  }

  /** Whether a package that lies outside `root` counts as installed, given that it may be a link to anywhere. */
  #isTrusted(found: FoundPackage): boolean {
    const { root, modules, entry } = this.#job;
    if (installedPackageOf(found.folder) !== undefined && isInstalledAround(root, found.folder)) return true;
    const isNamed = modules.includes(found.name);
    // The author made this link, and could have given it any name.
    if (entry.kind === 'file' && isInside(root, found.installedIn)) {
      return isNamed && this.#manifests.bearsItsName(found);
    }
    // In a workspace the application is linked too, and its files are not the peer's to read.
    return isNamed || !isInside(found.folder, root);
  }
}
