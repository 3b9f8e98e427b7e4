/**
 * The import rules: which files a peer's source may pull into its bundle. The author controls the text and
 * everything under `root`, links and manifests too, so every verdict is on a file's real path.
 * @module
 */
import { isBuiltin } from 'node:module';
import { basename, dirname, isAbsolute, parse, resolve } from 'node:path';
import type { ImportKind } from 'esbuild';
import { nodeModuleNamed } from '../../../shared/node-modules.js';
import { quote, suggest } from '../../../shared/options.js';
import { packageNameOf } from '../../support/package-names.js';
import type { BuildJob } from '../job.js';
import { isInside, routeFrom } from '../../support/paths.js';
import type { FileSystem } from './file-system.js';
import { MemoryResolver } from './memory-resolver.js';
import { PackageRules } from './package-rules.js';
import {
  findPackage,
  type FoundPackage,
  installedPackageOf,
  isPath,
  type Manifests,
  type Package,
  type Resolved,
  type SourceFile,
} from './packages.js';
import type { Platform, Resolvers } from './resolvers.js';

export type Verdict =
  | { kind: 'file'; file: SourceFile; sideEffects: boolean }
  /** A package's `browser` field asks for an empty module. */
  | { kind: 'empty' }
  /** One of Node's modules, without `node:`. */
  | { kind: 'built-in'; name: string }
  /** `absent`: there is nothing to import. `refused`: there may be, but not for this peer. */
  | { kind: 'absent' | 'refused'; reason: string };

export const IS_BUILT_IN =
  'a peer does not have this Node module (see docs/reference/peer-node-modules.md); do that work in the host and give the peer a grant for it';
const OUTSIDE_ROOT = 'it is outside root; move it there, or set root to a folder that holds it';
const OUTSIDE_FILES = "it is outside the peer's files; add it to them";
const OUTSIDE_PACKAGE = 'it leads outside the package';
const DOTFILE = "a package's files and folders whose names start with a dot cannot be imported";

const refused = (reason: string): Verdict => ({ kind: 'refused', reason });
const absent = (reason: string): Verdict => ({ kind: 'absent', reason });

/** Node has given this module up in favour of the package of the same name, which is taken if it is installed. */
const PUNYCODE = 'punycode';

/** The name without `node:`, if it is one of Node's modules that a peer does not have. */
export function refusedBuiltInNamed(specifier: string): string | undefined {
  const isRefused = (specifier.startsWith('node:') || isBuiltin(specifier)) && !nodeModuleNamed(specifier);
  return isRefused ? specifier.replace(/^node:/, '') : undefined;
}

const builtIn = (specifier: string): Verdict => ({ kind: 'built-in', name: specifier.replace(/^node:/, '') });

function hasDotName(route: string): boolean {
  return route.split(/[/\\]/).some((name) => name.startsWith('.') && name !== '.' && name !== '..');
}

/** Whether a real path is a package's dotfile, or lies in one of its dot folders. */
function isDotfileOf({ folder }: Package, path: string): boolean {
  // A linked package may have pnpm's `node_modules/.pnpm` of its own, which holds other packages.
  const route = routeFrom(folder, path).replace(/node_modules\/\.[^/]+\/[^/]+\/node_modules\//, '');
  return hasDotName(route);
}

/** Advice for a misspelt name, if one of `known` is near it. */
function nearest(name: string, known: Iterable<string> = []): string | undefined {
  const advice = suggest(name, [...known]);
  return advice.endsWith('?') ? advice : undefined;
}

/** Says why an import failed, without echoing an absolute path. */
export function cannotImport(specifier: string, reason: string): string {
  const isLocated = isAbsolute(specifier) || /^file:/i.test(specifier);
  return `Cannot import ${quote(isLocated ? `…/${basename(specifier)}` : specifier)}: ${reason}`;
}

export class ImportRules {
  readonly #job: BuildJob;
  readonly #files: FileSystem;
  readonly #manifests: Manifests;
  readonly #rules: PackageRules;
  readonly #resolvers: Resolvers;

  constructor(job: BuildJob, manifests: Manifests, resolvers: Resolvers) {
    this.#resolvers = resolvers;
    this.#job = job;
    this.#files = manifests.files;
    this.#manifests = manifests;
    this.#rules = new PackageRules(job, manifests);
  }

  /** `importer` is left out for the text of a source, a script or a provided module. */
  async check(
    specifier: string,
    kind: ImportKind,
    importer: SourceFile | undefined,
    platform: Platform,
  ): Promise<Verdict> {
    const owner = importer?.owner;
    const isForWeb = platform === 'web';
    const isDisabled =
      isForWeb && owner && !isPath(specifier) && this.#manifests.disablesImport(owner, specifier);
    if (isDisabled) return { kind: 'empty' };
    const early = this.#checkSpecifier(specifier, importer);
    if (early !== undefined) return early;
    const from = importer === undefined ? this.#folderOfText(specifier) : dirname(importer.path);
    const found =
      this.#plainFile(specifier, importer, platform) ??
      (await this.#resolve(platform, specifier, kind, from));
    if (found === undefined) return this.#notFound(specifier, importer, from);
    if (found.isBuiltIn)
      return isBuiltin(found.path) ? builtIn(found.path) : this.#notFound(specifier, importer, from);

    // For a file that a `browser` field disables, esbuild gives the path as it was written. It does the same for a
    // name in the wrong letter case, whether or not the disk ignores case.
    if (!this.#files.exists(found.path)) {
      const isMisspelt = this.#files.existsInOtherCase(found.path);
      return isMisspelt ? this.#notFound(specifier, importer, from) : { kind: 'empty' };
    }
    const path = this.#files.realPath(found.path);
    const file = this.#findOwner(path, specifier, importer, from);
    // An installed package does not take the place of a Node module, unless a `browser` field says so.
    if (
      isBuiltin(specifier) &&
      specifier !== PUNYCODE &&
      installedPackageOf(path)?.name === packageNameOf(specifier)
    )
      return builtIn(specifier);
    if (typeof file === 'string') return refused(file);
    if (isForWeb && file.owner !== undefined && this.#manifests.disablesFile(file.owner, path))
      return { kind: 'empty' };
    // A package.json above root cannot mark the author's files as free of side effects.
    return { kind: 'file', file, sideEffects: file.owner === undefined || found.sideEffects };
  }

  /** Beside a peer that has files, text is a provided module. It must not get a package that the author made. */
  #folderOfText(specifier: string): string {
    const { entry, root, workingFolder } = this.#job;
    if (entry.kind !== 'file') return root;
    const isAbove = findPackage(this.#files, packageNameOf(specifier) ?? '', dirname(root)) !== undefined;
    return isAbove ? dirname(root) : (workingFolder ?? dirname(root));
  }

  /** An import from memory reaches the disk only as the name of a package in `modules`, as one from text does. */
  async #resolve(
    platform: Platform,
    specifier: string,
    kind: ImportKind,
    from: string,
  ): Promise<Resolved | undefined> {
    if (!this.#files.isInMemory(from)) return this.#resolvers.resolve(platform, specifier, kind, from);
    const found = new MemoryResolver(this.#manifests, platform, kind).resolve(specifier, from);
    if (found === undefined || 'path' in found) return found;
    if (platform !== 'web' && isBuiltin(found.specifier))
      return { path: found.specifier, sideEffects: true, isBuiltIn: true };
    if (isPath(found.specifier) || this.#checkSpecifier(found.specifier, undefined)) return undefined;
    return this.#resolvers.resolve(platform, found.specifier, kind, dirname(this.#job.root));
  }

  #plainFile(specifier: string, importer: SourceFile | undefined, platform: Platform): Resolved | undefined {
    // `./name/` and `.` mean a folder, even beside `name.js`.
    if (importer?.owner === undefined || !isPath(specifier) || /[./\\]$/.test(specifier)) return undefined;
    const { owner } = importer;
    const found = this.#manifests.plainFile(owner, resolve(dirname(importer.path), specifier));
    const mayBeReplaced =
      found && platform === 'web' && this.#manifests.hasBrowserMap({ path: found.path, owner });
    return mayBeReplaced ? undefined : found;
  }

  /** Decides what it can without the disk, so that an error does not reveal whether a file outside root exists. */
  #checkSpecifier(specifier: string, importer: SourceFile | undefined): Verdict | undefined {
    const { root, modules = [], files, provided } = this.#job;
    const owner = importer?.owner;
    if (importer !== undefined && isPath(specifier)) {
      const path = resolve(dirname(importer.path), specifier);
      if (owner === undefined)
        return isInside(root, path) ? undefined : refused(files ? OUTSIDE_FILES : OUTSIDE_ROOT);
      if (!isInside(owner.folder, path)) return refused(OUTSIDE_PACKAGE);
      return hasDotName(routeFrom(owner.folder, path)) ? refused(DOTFILE) : undefined;
    }
    if (specifier.startsWith('node:')) return builtIn(specifier);
    if (isPath(specifier))
      return refused('source text cannot import files; load the peer from a path, or pass { files, entry }');
    if (specifier.split(/[/\\]/).includes('..')) return refused(OUTSIDE_PACKAGE);

    const name = packageNameOf(specifier);
    if (name === undefined) {
      const isAlias = importer !== undefined && specifier.startsWith('#');
      if (isAlias) return undefined;
      if (provided?.size)
        return refused(`no such module is provided; ${suggest(specifier, [...provided.keys()])}`);
      return refused('only relative paths and package names can be imported');
    }
    if (hasDotName(specifier)) return refused(DOTFILE);
    if (importer !== undefined || modules.includes(name)) return undefined;
    return isBuiltin(specifier) ? builtIn(specifier) : refused(this.#rules.notNamed(name));
  }

  /** A package that is not allowed gets the same error whether or not it has the file. */
  #notFound(specifier: string, importer: SourceFile | undefined, from: string): Verdict {
    if (isBuiltin(specifier)) return builtIn(specifier);
    const name = packageNameOf(specifier);
    // The reason for a package's failed import is written into the bundle, so it gets no advice that could vary.
    const isOwn = importer?.owner === undefined;
    if (name === undefined) {
      const path = resolve(from, specifier);
      const advice = isOwn ? nearest(parse(path).name, this.#files.namesBeside(path)) : undefined;
      return absent(`there is no such file; ${advice ?? 'check its spelling and letter case'}`);
    }
    const found = findPackage(this.#files, name, from);
    // Files in memory do not learn what else the application has installed.
    const isHidden =
      this.#files.isInMemory(from) &&
      !this.#job.modules?.includes(name) &&
      !(found && this.#files.isInMemory(found.folder));
    if (isHidden && isOwn) return absent(this.#rules.notNamed(name));
    if (isHidden || found === undefined) {
      const advice = isOwn ? nearest(specifier, this.#job.provided?.keys()) : undefined;
      return absent(`it is not installed; ${advice ?? `run "npm install ${name}"`}`);
    }
    const refusal = this.#rules.refusalOf(found, found, importer);
    return absent(refusal ?? 'the package has no such file');
  }

  /** Finds the package that owns a real path, or returns why the file may not be imported. */
  #findOwner(
    path: string,
    specifier: string,
    importer: SourceFile | undefined,
    from: string,
  ): SourceFile | string {
    const findHolder = (name: string | undefined): FoundPackage | undefined => {
      const found = name === undefined ? undefined : findPackage(this.#files, name, from);
      return found !== undefined && isInside(found.folder, path) ? found : undefined;
    };
    const name = packageNameOf(specifier);
    const asked = findHolder(name);
    const { root } = this.#job;
    const isUnderRoot = this.#rules.isUnderRoot(path);
    if (isUnderRoot && !routeFrom(root, path).split('/').includes('node_modules'))
      return this.#findOwnerUnderRoot(path, asked, importer);

    const installed = installedPackageOf(path);
    const home =
      importer?.owner !== undefined && isInside(importer.owner.folder, path) ? importer.owner : undefined;
    // A file's `browser` or `imports` field may put another package in place of the one that it named.
    const mayBeReplaced = importer !== undefined && home === undefined && !isUnderRoot;
    const found = asked ?? (mayBeReplaced ? findHolder(installed?.name) : undefined);
    const outer = found ?? home ?? (isUnderRoot ? installed : undefined);
    if (outer === undefined) {
      if (isUnderRoot) return 'it is in node_modules, but in no package; import a package by its name';
      return importer?.owner === undefined && name === undefined ? OUTSIDE_ROOT : OUTSIDE_PACKAGE;
    }
    const owner = installed !== undefined && isInside(outer.folder, installed.folder) ? installed : outer;
    const refusal = this.#rules.refusalOf(owner, found, importer);
    if (refusal !== undefined) return refusal;
    return isDotfileOf(outer, path) ? DOTFILE : { path, owner };
  }

  /** A file under `root` is bundled as the author's own. It may still belong to a workspace package. */
  #findOwnerUnderRoot(
    path: string,
    asked: FoundPackage | undefined,
    importer: SourceFile | undefined,
  ): SourceFile | string {
    const refusal = asked && this.#rules.refusalOf(asked, asked, importer);
    if (refusal !== undefined) return refusal;
    const { root } = this.#job;
    if (asked === undefined && !hasDotName(routeFrom(root, path))) return { path };
    const holder = asked ?? this.#manifests.workspacePackageOf(path, root);
    const isHidden = holder !== undefined && !this.#rules.containsEntry(holder) && isDotfileOf(holder, path);
    return isHidden ? DOTFILE : { path };
  }
}
