/**
 * The esbuild plugin that supplies every module of a build. esbuild reads no source by itself, and knows
 * each module only by a name free of location, from which it also derives identifiers.
 * @module
 */
import { devNull } from 'node:os';
import type { Loader, OnLoadResult, OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from 'esbuild';
import { digestOf } from '../../../shared/digest.js';
import type { BuildJob } from '../job.js';
import type { FileNames } from './names.js';
import { Manifests } from './packages.js';
import { cannotImport, Reach, type SourceFile } from './reach.js';
import { fileSource, loaderFor, type Source, textSource } from './sources.js';

/** What the generated entry imports. */
export const ENTRY_SPECIFIER = 'peer';

export const NAMESPACE = 'peer';
const STUB_NAMESPACE = 'stub';

/** Ends the id of a package's ES module, because esbuild tells Node's interop rules by the extension. */
const MODULE_MARK = '~.mjs';

export const COMPUTED_IMPORT = 'Cannot import a path that is computed; import each file by its whole name';
const UNKNOWN_TYPE =
  'a peer can import JavaScript, TypeScript and JSON, and other files with { type: "text" }';

/** Marks this plugin's own questions to esbuild's resolver. */
const ASKING_ESBUILD = 'asking esbuild';

function stub(id: string, contents: string): OnResolveResult {
  return { namespace: STUB_NAMESPACE, path: id, pluginData: contents };
}

/** Packages tell a missing optional dependency by this code. */
function throwing(message: string): string {
  return `throw Object.assign(new Error(${JSON.stringify(message)}), { code: "MODULE_NOT_FOUND" });`;
}

export class ModuleGraph {
  /** By the name that esbuild uses in messages and maps. */
  readonly sources = new Map<string, Source>();
  readonly #files = new Map<string, SourceFile>();
  readonly #manifests = new Manifests();
  readonly #job: BuildJob;
  readonly #names: FileNames;
  readonly #reach: Reach;

  constructor(job: BuildJob, names: FileNames) {
    this.#job = job;
    this.#names = names;
    this.#reach = new Reach(job, this.#manifests);
  }

  readonly plugin: Plugin = {
    name: 'peerward',
    setup: (build) => {
      build.onResolve({ filter: /^/ }, (args) => {
        if (args.pluginData === ASKING_ESBUILD) return undefined;
        return args.namespace === NAMESPACE ? this.#resolve(build, args) : this.#resolveEntry();
      });
      build.onLoad({ filter: /^/ }, ({ namespace, path, pluginData }) => {
        if (namespace === NAMESPACE) return this.#load(path, pluginData as Loader);
        if (namespace === STUB_NAMESPACE) return { contents: pluginData as string };
        // Only a pattern, such as import(`./${name}.js`), gets here without passing the import rules.
        return { errors: [{ text: COMPUTED_IMPORT }] };
      });
    },
  };

  #resolveEntry(): OnResolveResult {
    const { entry } = this.#job;
    if (entry.kind !== 'file') return { namespace: NAMESPACE, path: entry.kind };
    return this.#add({ path: entry.path }, loaderFor(entry.path) ?? 'ts');
  }

  async #resolve(build: PluginBuild, args: OnResolveArgs): Promise<OnResolveResult> {
    const { path: specifier, kind } = args;
    const importer = this.#files.get(args.importer);
    const verdict = await this.#reach.judge(specifier, importer, (resolveDir) =>
      build.resolve(specifier, { kind, resolveDir, pluginData: ASKING_ESBUILD }),
    );
    if (verdict.kind === 'empty') return stub('empty', 'module.exports = {};');
    if (verdict.kind === 'file') {
      const loader = loaderFor(verdict.file.path, args.with.type);
      if (loader === undefined) return { errors: [{ text: cannotImport(specifier, UNKNOWN_TYPE) }] };
      return { ...this.#add(verdict.file, loader), sideEffects: verdict.sideEffects };
    }

    const text = cannotImport(specifier, verdict.reason);
    const mayNeverRun = importer?.owner !== undefined && kind !== 'import-statement';
    if (verdict.kind === 'refused' || !mayNeverRun) return { errors: [{ text }] };
    const warning = `This line throws if it runs. ${text}`;
    return { ...stub(`absent-${digestOf(text).slice(-12)}`, throwing(text)), warnings: [{ text: warning }] };
  }

  #add(file: SourceFile, loader: Loader): OnResolveResult {
    const isModule =
      file.owner !== undefined &&
      file.path.endsWith('.js') &&
      this.#manifests.isModule(file.owner, file.path);
    const id = this.#names.of(file) + (isModule ? MODULE_MARK : '');
    this.#files.set(id, file);
    return { namespace: NAMESPACE, path: id, pluginData: loader };
  }

  #load(id: string, loader: Loader): OnLoadResult {
    const source = this.#read(id, loader);
    if (typeof source === 'string') return { errors: [{ text: source }] };
    this.sources.set(`${NAMESPACE}:${id}`, source);
    // A pattern is matched from `resolveDir`, and finds nothing below this one.
    return { contents: source.contents, loader: source.loader, resolveDir: devNull };
  }

  #read(id: string, loader: Loader): Source | string {
    const { entry } = this.#job;
    const file = this.#files.get(id);
    if (file !== undefined) return fileSource(file, this.#names.of(file), loader);
    return entry.kind === 'file' ? COMPUTED_IMPORT : textSource(entry.kind, entry.text);
  }
}
