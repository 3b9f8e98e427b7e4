/**
 * Resolves the imports of files in memory. esbuild's resolver reads only the disk, so this one follows its rules, and
 * a test compares the two. No path or manifest makes it look at the disk: it only says which package to look for there.
 * @module
 */
import { isBuiltin } from 'node:module';
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { ImportKind } from 'esbuild';
import { type PathConditionsMap, resolveExports, resolveImports } from 'resolve-pkg-maps';
import { isRecord } from '../../../shared/options.js';
import { packageNameOf } from '../../support/package-names.js';
import { routeFrom } from '../../support/paths.js';
import { foldersUpFrom, isPath, type Manifests, type Resolved } from './packages.js';
import type { Platform } from './resolvers.js';

/** An import that nothing in memory answers. */
interface Elsewhere {
  specifier: string;
}

/** A path, unless the search has to go on elsewhere or has failed. */
type Found = string | Elsewhere | undefined;

interface Scope {
  folder: string;
  manifest: Record<string, unknown>;
}

const EXTENSIONS = ['.tsx', '.ts', '.jsx', '.js', '.css', '.json'];
const EXTENSIONS_IN_PACKAGES = ['.jsx', '.js', '.tsx', '.ts', '.css', '.json'];

/** TypeScript imports a file by the name of its output. */
const SOURCE_EXTENSIONS = new Map([
  ['.js', ['.ts', '.tsx']],
  ['.jsx', ['.ts', '.tsx']],
  ['.mjs', ['.mts']],
  ['.cjs', ['.cts']],
]);

const PLATFORMS: Record<Platform, { conditions: string[]; mainFields: string[] }> = {
  web: { conditions: ['browser', 'worker', 'module'], mainFields: ['browser', 'module', 'main'] },
  node: { conditions: ['node'], mainFields: ['main', 'module'] },
  'node-bundler': { conditions: ['node', 'module'], mainFields: ['module', 'main'] },
};

const NAMES_FOLDER = /(?:^|\/)\.{0,2}$/;
const QUERY_OR_FRAGMENT = /(?<!^)[?#].*/s;

function extensionsFor(path: string): string[] {
  return /[/\\]node_modules[/\\]/.test(path) ? EXTENSIONS_IN_PACKAGES : EXTENSIONS;
}

function sourcesOf(path: string): string[] {
  const written = extname(path);
  return (SOURCE_EXTENSIONS.get(written) ?? []).map((each) => path.slice(0, -written.length) + each);
}

/** For an entry of `sideEffects`. One without a slash matches in every folder. */
function matchesGlob(glob: string, route: string): boolean {
  const parts = (glob.includes('/') ? glob : `**/${glob}`).split('/').filter((part) => part !== '.');
  const patterns = parts.map((part) => {
    if (part === '**') return '(?:[^/]*/)*';
    const escaped = part.replace(/[\\^$.+|()[\]{}]/g, '\\$&');
    return `${escaped.replaceAll('?', '.').replace(/\*+/g, '[^/]*')}/`;
  });
  return new RegExp(`^${patterns.join('')}$`).test(`${route}/`);
}

export class MemoryResolver {
  readonly #manifests: Manifests;
  readonly #platform: Platform;
  readonly #isRequire: boolean;

  constructor(manifests: Manifests, platform: Platform, kind: ImportKind) {
    this.#manifests = manifests;
    this.#platform = platform;
    this.#isRequire = kind === 'require-call' || kind === 'require-resolve';
  }

  /** `from` is a folder in memory. */
  resolve(specifier: string, from: string): Resolved | Elsewhere | undefined {
    if (this.#platform !== 'web' && isBuiltin(specifier)) return { specifier };
    let found = this.#import(specifier, from);
    if (typeof found !== 'string' && QUERY_OR_FRAGMENT.test(specifier))
      found = this.#import(specifier.replace(QUERY_OR_FRAGMENT, ''), from);
    return typeof found === 'string' ? { path: found, sideEffects: this.#hasSideEffects(found) } : found;
  }

  #import(specifier: string, from: string): Found {
    if (isPath(specifier)) {
      const path = resolve(from, specifier);
      const other = this.#replacement(path, dirname(path));
      // For a disabled file, esbuild gives the path as it was written.
      if (other === false) return path;
      const home = this.#browserScope(dirname(path))?.folder ?? from;
      const replaced = other === undefined ? undefined : this.#target(other, home);
      return replaced ?? (NAMES_FOLDER.test(specifier) ? this.#folder(path) : this.#fileOrFolder(path));
    }
    const scope = this.#browserScope(from);
    const replacement = scope && this.#browserEntry(scope, [specifier]);
    if (scope && typeof replacement === 'string') return this.#target(replacement, scope.folder);
    return this.#package(specifier, from);
  }

  #target(specifier: string, from: string): Found {
    return isPath(specifier) ? this.#fileOrFolder(resolve(from, specifier)) : this.#package(specifier, from);
  }

  #foldersUpFrom(folder: string): string[] {
    return [...foldersUpFrom(folder)].filter((each) => this.#manifests.files.isInMemory(each));
  }

  /** The nearest manifest, or the nearest one that `fits`. */
  #scope(from: string, fits?: (manifest: Scope['manifest']) => boolean): Scope | undefined {
    for (const folder of this.#foldersUpFrom(from)) {
      const manifest = this.#manifests.in(folder);
      if (manifest !== undefined && (fits?.(manifest) ?? true)) return { folder, manifest };
    }
    return undefined;
  }

  #firstFile(paths: string[]): string | undefined {
    const { files } = this.#manifests;
    return paths.find((path) => files.isInMemory(path) && files.isFile(path));
  }

  #file(path: string, extensions = extensionsFor(path)): string | undefined {
    return this.#firstFile([path, ...extensions.map((each) => path + each), ...sourcesOf(path)]);
  }

  #index(folder: string): Found {
    const index = join(folder, 'index');
    return this.#firstFile(extensionsFor(index).map((each) => index + each));
  }

  #replacedIndex(folder: string): Found {
    const other = this.#replacement(join(folder, 'index'), folder);
    if (other === undefined) return this.#index(folder);
    if (other === false) return join(folder, 'index');
    return this.#file(join(folder, other)) ?? this.#index(join(folder, other));
  }

  #fileOrFolder(path: string): Found {
    return this.#file(path) ?? this.#folder(path);
  }

  #folder(folder: string): Found {
    if (!this.#manifests.files.isInMemory(folder)) return undefined;
    const manifest = this.#manifests.in(folder) ?? {};
    for (const field of PLATFORMS[this.#platform].mainFields) {
      const found = this.#main(folder, manifest[field]);
      if (found === undefined) continue;
      // Unless it is given a list of fields, esbuild keeps `require` away from an ES module where it can.
      if (field !== 'module' || !this.#isRequire || this.#platform === 'node-bundler') return found;
      return (
        (manifest.main === undefined ? this.#replacedIndex(folder) : this.#main(folder, manifest.main)) ??
        found
      );
    }
    return this.#replacedIndex(folder);
  }

  #main(folder: string, written: unknown): Found {
    if (typeof written !== 'string' || written === '') return undefined;
    const other = this.#replacement(join(folder, written), folder);
    const path = resolve(join(folder, other || written));
    return other === false ? path : (this.#file(path) ?? this.#replacedIndex(path));
  }

  #package(specifier: string, from: string): Found {
    const scope = this.#scope(from);
    if (specifier.startsWith('#')) return scope && this.#alias(specifier, scope);
    const name = packageNameOf(specifier);
    if (name === undefined) return { specifier };
    const subpath = specifier.slice(name.length + 1);
    if (scope?.manifest.name === name && scope.manifest.exports) return this.#exported(subpath, scope);

    for (const above of this.#foldersUpFrom(from)) {
      const folder = join(above, 'node_modules', name);
      if (basename(above) === 'node_modules') continue;
      const manifest = this.#manifests.in(folder);
      if (manifest?.exports) return this.#exported(subpath, { folder, manifest });
      const path = resolve(join(folder, subpath));
      // Only a path can take the place of a package's file, so no field can make a loop.
      const other = manifest && this.#replacement(path, folder);
      if (other === false) return path;
      const replaced = other === undefined ? undefined : this.#fileOrFolder(resolve(join(folder, other)));
      const found = replaced ?? this.#fileOrFolder(path);
      if (found !== undefined) return found;
    }
    return { specifier };
  }

  /** The first target of an `exports` or `imports` field. The library throws if there is none, or a bad one. */
  #mapped(lookUp: typeof resolveImports, map: unknown, request: string): string | undefined {
    const conditions = [...PLATFORMS[this.#platform].conditions, this.#isRequire ? 'require' : 'import'];
    try {
      return lookUp(map as PathConditionsMap, request, conditions)[0];
    } catch {
      return undefined;
    }
  }

  #exactFile(folder: string, target: string): string | undefined {
    const path = join(folder, target);
    return this.#firstFile([path, ...sourcesOf(path)]);
  }

  #exported(subpath: string, { folder, manifest }: Scope): Found {
    const target = this.#mapped(resolveExports, manifest.exports, subpath);
    return target === undefined ? undefined : this.#exactFile(folder, target);
  }

  #alias(specifier: string, { folder, manifest }: Scope): Found {
    const target = this.#mapped(resolveImports, manifest.imports, specifier);
    if (target === undefined || target.startsWith('#')) return undefined;
    return isPath(target) ? this.#exactFile(folder, target) : this.#package(target, folder);
  }

  #browserScope(from: string): Scope | undefined {
    return this.#platform === 'web' ? this.#scope(from, ({ browser }) => isRecord(browser)) : undefined;
  }

  #browserEntry({ manifest }: Scope, keys: string[]): string | false | undefined {
    const browser = manifest.browser as Record<string, unknown>;
    const key = keys.find((each) => Object.hasOwn(browser, each));
    const entry = key === undefined ? undefined : browser[key];
    return typeof entry === 'string' || entry === false ? entry : undefined;
  }

  /** What the `browser` field around `folder` puts in a path's place. */
  #replacement(path: string, folder: string): string | false | undefined {
    const scope = this.#browserScope(folder);
    if (scope === undefined || !this.#manifests.files.exists(folder)) return undefined;
    const route = routeFrom(scope.folder, path);
    const stems = [route, `${route}/index`, `./${route}`, `./${route}/index`];
    const keys = stems.flatMap((stem) => [stem, ...EXTENSIONS.map((each) => stem + each)]);
    return this.#browserEntry(scope, keys);
  }

  #hasSideEffects(path: string): boolean {
    const scope = this.#scope(dirname(path));
    const listed = scope?.manifest.sideEffects;
    if (scope === undefined || !Array.isArray(listed)) return listed !== false;
    const route = routeFrom(scope.folder, path);
    return listed.some((glob) => typeof glob === 'string' && matchesGlob(glob, route));
  }
}
