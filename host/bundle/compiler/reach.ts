/**
 * The import rules: which files a peer's source may pull into its bundle. The author controls the text and
 * everything under `root`, links and manifests too, so every verdict is on a file's real path.
 * @module
 */
import { realpathSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import type { ResolveResult } from 'esbuild';
import { quote, suggest } from '../../../shared/options.js';
import type { BuildJob } from '../job.js';
import { isInside, packageNameOf, routeFrom } from '../paths.js';
import { findPackage, installedPackageOf, type Manifests, type Package } from './packages.js';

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
export type Resolve = (from: string) => Promise<ResolveResult>;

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
    // esbuild's own errors are dropped: they quote paths and manifests that the author may not see.
    const found = await find(from);
    if (found.errors.length > 0 || found.namespace !== 'file') return this.#notFound(specifier, from);

    const path = realpathSync.native(found.path);
    const file = this.#place(path, specifier, importer, from);
    if (typeof file === 'string') return refused(file);
    if (file.owner !== undefined && this.#manifests.disablesFile(file.owner, path)) return { kind: 'empty' };
    // A manifest above root has no say over the author's files.
    return { kind: 'file', file, sideEffects: file.owner === undefined || found.sideEffects };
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
    if (entry.kind === 'file' && isInside(root, path)) {
      const isInStore = routeFrom(root, path).split('/').includes('node_modules');
      return { path, owner: isInStore ? installed : undefined };
    }
    if (importer?.owner !== undefined && isInside(importer.owner.folder, path)) {
      const isNested = installed !== undefined && isInside(importer.owner.folder, installed.folder);
      return { path, owner: isNested ? installed : importer.owner };
    }

    const name = packageNameOf(specifier);
    const named = name === undefined ? undefined : findPackage(name, from);
    if (named !== undefined && isInside(named.folder, path)) {
      if (installed !== undefined && isInside(named.folder, installed.folder))
        return { path, owner: installed };
      return this.#trustsLink(named) ? { path, owner: named } : LINKED_OUT;
    }
    // `browser` and `imports` fields may put one of a package's dependencies in place of another.
    if (importer?.owner !== undefined && installed !== undefined) {
      if (findPackage(installed.name, from)?.folder === installed.folder) return { path, owner: installed };
    }
    return importer?.owner === undefined && name === undefined ? OUTSIDE_ROOT : OUTSIDE_PACKAGE;
  }

  /** A workspace link counts if the application made it, unless it leads to the project around `root`. */
  #trustsLink({ name, folder, installedIn }: Package & { installedIn: string }): boolean {
    const { root, modules, entry } = this.#job;
    if (modules.includes(name)) return true;
    const isAuthors = entry.kind === 'file' && isInside(root, installedIn);
    return !isAuthors && !isInside(folder, root);
  }
}
