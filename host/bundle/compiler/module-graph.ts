/**
 * The esbuild plugin that supplies every module of a build. esbuild reads no source by itself. It derives identifiers
 * from module names, so those names never include where the project is on disk.
 * @module
 */
import assert from 'node:assert';
import { devNull } from 'node:os';
import type {
  Loader,
  OnLoadResult,
  OnResolveArgs,
  OnResolveResult,
  Plugin,
  PluginBuild,
  ResolveResult,
} from 'esbuild';
import { digestOf } from '../../../shared/digest.js';
import { nodeModuleNamed, type NodeModuleName } from '../../../shared/node-modules.js';
import type { BuildJob, BuiltFile } from '../job.js';
import { LINK_NAME } from '../layout.js';
import { MAX_TOTAL_SOURCE_LENGTH, MIB } from '../limits.js';
import type { FileNames } from './file-names.js';
import { Manifests, type Resolved, type SourceFile } from './packages.js';
import { cannotImport, ImportRules } from './import-rules.js';
import { fileSource, loaderFor, type Source, textSource } from './sources.js';

/** What the generated entry imports. */
export const ENTRY_SPECIFIER = 'peer';

/** Any module may import this. The sandbox supplies it, through the bundle's link. */
const PEER_ENTRY = 'peerward/peer';

export const NAMESPACE = 'peer';
const STUB_NAMESPACE = 'stub';

/** The component's exports are not known here. esbuild looks up those of a CommonJS module as the code runs. */
const COMPONENT_EXPORTS = 'component-exports';
const COMPONENT_LINK = `export * from "${COMPONENT_EXPORTS}"; export default ${LINK_NAME}.component.default;`;
const SECOND_COPY =
  "it is part of the component, and a copy is not what runs; import the component's entry, which is the adapter if it has one";

export const COMPUTED_IMPORT = 'Cannot import a path that is computed; import each file by its whole name';
const UNKNOWN_TYPE =
  'a peer can import JavaScript, TypeScript and JSON, and other files with { type: "text" }';
const TOO_MUCH_SOURCE = `The peer imports more than ${MAX_TOTAL_SOURCE_LENGTH / MIB} MiB of source; import less`;

/** Marks the requests that this plugin itself makes to esbuild's resolver. */
const ASKING_ESBUILD = 'asking esbuild';

function stub(id: string, contents: string): OnResolveResult {
  return { namespace: STUB_NAMESPACE, path: id, pluginData: contents };
}

/** As CommonJS, so that the worker installs the module only when the import is evaluated. */
function linkTo(name: NodeModuleName): OnResolveResult {
  const specifier = `node:${name}`;
  return { ...stub(specifier, `module.exports = ${LINK_NAME}.require("${specifier}");`), sideEffects: false };
}

/** Packages recognise a missing optional dependency by this error code. */
function throwing(message: string): string {
  return `throw Object.assign(new Error(${JSON.stringify(message)}), { code: "MODULE_NOT_FOUND" });`;
}

export class ModuleGraph {
  /** By the name that esbuild uses in messages and maps. */
  readonly sources = new Map<string, Source>();
  readonly #files = new Map<string, SourceFile>();
  readonly #resolved = new Map<string, Promise<ResolveResult>>();
  readonly #manifests = new Manifests();
  readonly #job: BuildJob;
  readonly #names: FileNames;
  readonly #importRules: ImportRules;
  readonly #componentFiles: ReadonlySet<string>;
  #lengthRead = 0;

  constructor(job: BuildJob, names: FileNames) {
    this.#job = job;
    this.#names = names;
    this.#componentFiles = new Set(job.component?.files);
    this.#importRules = new ImportRules(job, this.#manifests);
  }

  readonly plugin: Plugin = {
    name: 'peerward',
    setup: (build) => {
      build.onResolve({ filter: /^/ }, (args) => {
        if (args.pluginData === ASKING_ESBUILD) return undefined;
        // The link is the only stub that imports.
        if (args.namespace === STUB_NAMESPACE)
          return stub(COMPONENT_EXPORTS, `module.exports = ${LINK_NAME}.component;`);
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

  get files(): BuiltFile[] {
    return [...this.#files.values()].map(({ path, owner }) => ({ path, isOwn: owner === undefined }));
  }

  #resolveEntry(): OnResolveResult {
    const { entry } = this.#job;
    if (entry.kind !== 'file') return { namespace: NAMESPACE, path: entry.kind };
    return this.#add({ path: entry.path }, loaderFor(entry.path) ?? 'ts');
  }

  async #resolve(build: PluginBuild, args: OnResolveArgs): Promise<OnResolveResult> {
    const { path: specifier, kind } = args;
    if (specifier === PEER_ENTRY) return stub(PEER_ENTRY, `export const { contract } = ${LINK_NAME};`);
    const nodeModule = nodeModuleNamed(specifier);
    if (nodeModule !== undefined) return linkTo(nodeModule);
    const importer = this.#files.get(args.importer);
    const verdict = await this.#importRules.check(specifier, importer, (from) =>
      this.#askEsbuild(build, args, from),
    );
    if (verdict.kind === 'empty') return stub('empty', 'module.exports = {};');
    if (verdict.kind === 'file') {
      if (verdict.file.path === this.#job.component?.entry) return stub('component', COMPONENT_LINK);
      if (this.#componentFiles.has(verdict.file.path))
        return { errors: [{ text: cannotImport(specifier, SECOND_COPY) }] };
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

  /** Results are cached: esbuild lists the same folders for each request, and a package's files repeat imports. */
  async #askEsbuild(
    build: PluginBuild,
    { path, kind }: OnResolveArgs,
    resolveDir: string,
  ): Promise<Resolved | undefined> {
    const request = JSON.stringify([path, kind, resolveDir]);
    const answer =
      this.#resolved.get(request) ?? build.resolve(path, { kind, resolveDir, pluginData: ASKING_ESBUILD });
    this.#resolved.set(request, answer);
    // esbuild's own errors are dropped: they quote paths and manifests that the author may not see.
    const found = await answer;
    return found.errors.length === 0 && found.namespace === 'file' ? found : undefined;
  }

  /** A suffix that separates the ways to load one file. `.mjs` makes esbuild import CommonJS as Node does. */
  #suffixFor({ path, owner }: SourceFile, loader: Loader): string {
    if (loader !== loaderFor(path)) return `~${loader}`;
    return owner !== undefined && path.endsWith('.js') && this.#manifests.isModule(owner, path)
      ? '~.mjs'
      : '';
  }

  #add(file: SourceFile, loader: Loader): OnResolveResult {
    const id = this.#names.of(file) + this.#suffixFor(file, loader);
    this.#files.set(id, file);
    return { namespace: NAMESPACE, path: id, pluginData: loader };
  }

  #load(id: string, loader: Loader): OnLoadResult {
    if (this.#lengthRead > MAX_TOTAL_SOURCE_LENGTH) return { errors: [{ text: TOO_MUCH_SOURCE }] };
    const source = this.#read(id, loader);
    if (typeof source === 'string') return { errors: [{ text: source }] };
    this.#lengthRead += source.text.length;
    this.sources.set(`${NAMESPACE}:${id}`, source);
    // A pattern is matched from `resolveDir`, and finds nothing below this one.
    return { contents: source.contents, loader: source.loader, resolveDir: devNull };
  }

  #read(id: string, loader: Loader): Source | string {
    const { entry } = this.#job;
    const file = this.#files.get(id);
    if (file === undefined && entry.kind !== 'file') return textSource(entry.kind, entry.text);
    assert(file !== undefined);
    return fileSource(file, this.#names.of(file), loader);
  }
}
