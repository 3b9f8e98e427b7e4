/**
 * The esbuild plugin that supplies every module of a build. esbuild reads no source by itself. It derives identifiers
 * from module names, so those names never include where the project is on disk.
 * @module
 */
import assert from 'node:assert';
import { devNull } from 'node:os';
import type {
  Loader,
  Message,
  OnLoadResult,
  OnResolveArgs,
  OnResolveResult,
  PartialMessage,
  Plugin,
} from 'esbuild';
import { nodeModuleNamed } from '../../../shared/node-modules.js';
import { isInside } from '../../support/paths.js';
import type { BuildJob, BuiltFile } from '../job.js';
import { MAX_TOTAL_SOURCE_LENGTH, MIB } from '../limits.js';
import { BuildChoice, type Findings } from './build-choice.js';
import { compileCommonJs, mayBeCompiledModule } from './commonjs.js';
import { compileDecorators } from './decorators.js';
import { type DefaultUse, defaultUsesIn } from './default-imports.js';
import type { FileNames } from './file-names.js';
import { FileSystem } from './file-system.js';
import { cannotImport, ImportRules, IS_BUILT_IN } from './import-rules.js';
import { rewriteNodeIdioms } from './node-idioms.js';
import { isBuildFailure } from './options.js';
import { isPath, Manifests, type SourceFile } from './packages.js';
import type { Resolvers } from './resolvers.js';
import { scriptSource } from './script-module.js';
import { fileSource, isCode, loaderFor, providedSource, type Source, textSource } from './sources.js';
import * as stubs from './stubs.js';
import { Tsconfigs } from './tsconfig.js';

/** What the generated entry imports. */
export const ENTRY_SPECIFIER = 'peer';

export const NAMESPACE = 'peer';

/** Put before a provided module's name to make its id. No file's id starts like this. */
export const PROVIDED = '/provided/';

const NAME_TAKEN =
  'Two files would have the same name in the bundle; rename the one that has "~" in its path';

const SECOND_COPY =
  "it is part of the component, so the tests would get a separate copy; import the component's entry, or its adapter if it has one";

export const COMPUTED_IMPORT =
  'Cannot import a path that is computed; import each file with a string literal';
const UNKNOWN_TYPE =
  'a peer can import JavaScript, TypeScript and JSON, and other files with { type: "text" }';
const TOO_MUCH_SOURCE = `The peer imports more than ${MAX_TOTAL_SOURCE_LENGTH / MIB} MiB of source; import less`;

const ES_MODULE_ID = /\.m[jt]s$/i;
const NO_DEFAULT_EXPORT = new RegExp(`^No matching export in "${NAMESPACE}:(.*)" for import "default"$`);

/** What one attempt at a build passes on to the next. */
interface Shared extends Findings {
  names: FileNames;
  resolvers: Resolvers;
}

/** An import in a package that may never run fails only if it does. Any other fails the build. */
function failing(specifier: string, reason: string, mayNeverRun: boolean): OnResolveResult {
  const text = cannotImport(specifier, reason);
  if (!mayNeverRun) return { errors: [{ text }] };
  return { ...stubs.throwingStub(text), warnings: [{ text: `This line throws if it runs. ${text}` }] };
}

/** For the messages of a run of esbuild on one file. */
function inModule(id: string, messages: Message[]): PartialMessage[] {
  return messages.map(({ text, location }) => ({
    text,
    location: location && { ...location, namespace: NAMESPACE, file: id },
  }));
}

export class ModuleGraph {
  /** By the name that esbuild uses in messages and maps. */
  readonly sources = new Map<string, Source>();
  readonly #files = new Map<string, SourceFile>();
  /** For each package that has a `module` build, and each name that leads into it: the files that it led to. */
  readonly #entries = new Map<string, { folder: string; paths: Set<string> }>();
  /** By the id of each of the author's files that gets TypeScript's default imports. */
  readonly #defaultUses = new Map<string, Map<string, DefaultUse>>();
  readonly #manifests: Manifests;
  readonly #job: BuildJob;
  readonly #names: FileNames;
  readonly #takenAsOnNode: Set<string>;
  readonly choice: BuildChoice;
  readonly #tsconfigs: Tsconfigs;
  readonly #componentFiles: ReadonlySet<string>;
  #lengthRead = 0;

  constructor(job: BuildJob, shared: Shared) {
    const { names, resolvers, takenAsOnNode } = shared;
    this.#job = job;
    this.#manifests = new Manifests(new FileSystem(job));
    this.#names = names;
    this.#takenAsOnNode = takenAsOnNode;
    this.#componentFiles = new Set(job.component?.files);
    const rules = new ImportRules(job, this.#manifests, resolvers);
    this.choice = new BuildChoice(rules, this.#manifests, shared);
    this.#tsconfigs = new Tsconfigs(this.#manifests.files, job.root);
  }

  readonly plugin: Plugin = {
    name: 'peerward',
    setup: (build) => {
      build.onResolve({ filter: /^/ }, (args) => {
        if (args.namespace === stubs.STUB_NAMESPACE) return this.#resolveForStub(args.path);
        return args.namespace === NAMESPACE ? this.#resolve(args) : this.#resolveEntry();
      });
      build.onLoad({ filter: /^/ }, ({ namespace, path, pluginData }) => {
        if (namespace === NAMESPACE) return this.#load(path, pluginData as Loader);
        if (namespace === stubs.STUB_NAMESPACE) return { contents: pluginData as string };
        // Only a pattern, such as import(`./${name}.js`), gets here without passing the import rules.
        return { errors: [{ text: COMPUTED_IMPORT }] };
      });
    },
  };

  get files(): BuiltFile[] {
    return [...this.#files.values()].map(({ path, owner }) => ({ path, isOwn: owner === undefined }));
  }

  /**
   * Node ignores a package's `module` build. That shows when the package is also required, which would give two
   * copies, or when that build has no default export. Returns whether a new such package was found.
   */
  dropModuleBuilds(errors: Message[]): boolean {
    const { size } = this.#takenAsOnNode;
    const withoutDefault = errors.map(({ text }) => this.#files.get(NO_DEFAULT_EXPORT.exec(text)?.[1] ?? ''));
    for (const { folder, paths } of this.#entries.values()) {
      if (paths.size > 1 || withoutDefault.some((file) => file && paths.has(file.path)))
        this.#takenAsOnNode.add(folder);
    }
    return this.#takenAsOnNode.size > size;
  }

  #resolveEntry(): OnResolveResult {
    const { entry } = this.#job;
    if (entry.kind !== 'file') return { namespace: NAMESPACE, path: entry.kind };
    return this.#add({ path: entry.path }, loaderFor(entry.path) ?? 'ts');
  }

  async #resolve({
    path,
    kind,
    importer: importerId,
    with: attributes,
  }: OnResolveArgs): Promise<OnResolveResult> {
    const importer = this.#files.get(importerId);
    const isInPackage = importer?.owner !== undefined;
    if (isInPackage && path === stubs.IMPORT_META) return stubs.importMetaStub(this.#names.of(importer));
    const asksForStandIn = path.startsWith(stubs.STAND_IN_PREFIX);
    const specifier = asksForStandIn ? path.slice(stubs.STAND_IN_PREFIX.length) : path;
    const supplied = stubs.fixedStub(specifier) ?? this.#linkToNodeModule(specifier);
    if (supplied !== undefined) return supplied;

    // A provided module that imports its own name wraps the package of that name.
    const isProvided = this.#job.provided?.has(specifier) && importerId !== PROVIDED + specifier;
    const provided = isProvided ? { namespace: NAMESPACE, path: PROVIDED + specifier } : undefined;
    if (provided && !this.#isApplicationPackage(importer)) return provided;

    const verdict = await this.choice.choose(specifier, kind, importer);
    if (provided && verdict.kind !== 'file') return provided;
    const mayNeverRun = isInPackage && kind !== 'import-statement';
    if (verdict.kind === 'empty') return stubs.EMPTY_STUB;
    if (verdict.kind === 'built-in') {
      const linked = this.#linkToNodeModule(verdict.name);
      if (linked !== undefined) return linked;
      if (isInPackage && (kind === 'import-statement' || asksForStandIn))
        return stubs.standInStub(verdict.name);
      const failure = failing(specifier, IS_BUILT_IN, mayNeverRun);
      // The bundler chose this build knowing what it imports, so the author has nothing to act on.
      return isInPackage && this.choice.wasChosenForNode(importer) ? { ...failure, warnings: [] } : failure;
    }
    if (verdict.kind !== 'file')
      return failing(specifier, verdict.reason, mayNeverRun && verdict.kind === 'absent');

    const { file, sideEffects } = verdict;
    if (file.path === this.#job.component?.entry) return stubs.COMPONENT_STUB;
    if (this.#componentFiles.has(file.path)) return failing(specifier, SECOND_COPY, false);
    const loader = loaderFor(file.path, attributes.type);
    if (loader === undefined) return failing(specifier, UNKNOWN_TYPE, mayNeverRun);
    if (!isPath(specifier)) this.#noteEntry(specifier, file);
    const added = { ...this.#add(file, loader), sideEffects };
    const use = kind === 'import-statement' ? this.#defaultUses.get(importerId)?.get(path) : undefined;
    if (use === undefined || !isCode(loader) || ES_MODULE_ID.test(added.path)) return added;
    const source = fileSource(this.#manifests.files, file, '', loader);
    const isCompiled = typeof source !== 'string' && mayBeCompiledModule(source);
    return isCompiled ? stubs.defaultImportStub(added.path, use) : added;
  }

  /** Such a package keeps its own dependency, even if a provided module has the same name. */
  #isApplicationPackage(file: SourceFile | undefined): boolean {
    const { entry, root } = this.#job;
    return file?.owner !== undefined && (entry.kind !== 'file' || !isInside(root, file.path));
  }

  #resolveForStub(specifier: string): OnResolveResult {
    if (!specifier.startsWith(stubs.FILE_PREFIX)) return stubs.importedByStub(specifier);
    const file = this.#files.get(specifier.slice(stubs.FILE_PREFIX.length));
    assert(file !== undefined);
    return this.#add(file, loaderFor(file.path) ?? 'js');
  }

  #linkToNodeModule(specifier: string): OnResolveResult | undefined {
    const name = nodeModuleNamed(specifier);
    return name && stubs.nodeModuleStub(name);
  }

  #noteEntry(specifier: string, { path, owner }: SourceFile): void {
    if (owner === undefined || !this.#manifests.hasModuleBuild(owner)) return;
    const key = JSON.stringify([owner.folder, specifier]);
    const entry = this.#entries.get(key) ?? { folder: owner.folder, paths: new Set() };
    this.#entries.set(key, entry);
    entry.paths.add(path);
  }

  /** A suffix that separates the ways to load one file. `.mjs` makes esbuild import CommonJS as Node does. */
  #suffixFor({ path, owner }: SourceFile, loader: Loader): string {
    if (loader !== loaderFor(path)) return `~${loader}`;
    return owner !== undefined && path.endsWith('.js') && this.#manifests.isModule(owner, path)
      ? '~.mjs'
      : '';
  }

  #add(file: SourceFile, loader: Loader): OnResolveResult & { path: string } {
    const id = this.#names.of(file) + this.#suffixFor(file, loader);
    // Otherwise an author's `node_modules/zod~2` could stand in for the second copy of a package.
    if ((this.#files.get(id) ?? file).path !== file.path) return { path: id, errors: [{ text: NAME_TAKEN }] };
    this.#files.set(id, file);
    return { namespace: NAMESPACE, path: id, pluginData: loader };
  }

  async #load(id: string, loader: Loader): Promise<OnLoadResult> {
    if (this.#lengthRead > MAX_TOTAL_SOURCE_LENGTH) return { errors: [{ text: TOO_MUCH_SOURCE }] };
    const reading = this.#read(id, loader);
    // A file must be counted before the next is checked against the limit, so only a script may be waited for.
    const read = reading instanceof Promise ? await reading : reading;
    if (typeof read === 'string') return { errors: [{ text: read }] };
    this.#lengthRead += read.text.length;
    this.sources.set(`${NAMESPACE}:${id}`, read);
    try {
      const source = isCode(read.loader) ? await this.#prepare(id, read) : read;
      this.sources.set(`${NAMESPACE}:${id}`, source);
      const { contents, commonJs } = source;
      const warnings = inModule(id, commonJs?.warnings ?? []);
      // A pattern is matched from `resolveDir`, and finds nothing below this one.
      return { contents: commonJs?.stub ?? contents, loader: source.loader, resolveDir: devNull, warnings };
    } catch (error) {
      if (!isBuildFailure(error)) throw error;
      return { errors: inModule(id, error.errors) };
    }
  }

  #read(id: string, loader: Loader): Promise<Source> | Source | string {
    const { entry, provided } = this.#job;
    if (id.startsWith(PROVIDED)) {
      const name = id.slice(PROVIDED.length);
      return providedSource(name, provided?.get(name) ?? '');
    }
    const file = this.#files.get(id);
    if (file === undefined && entry.kind === 'source') return textSource(entry.text);
    if (file === undefined && entry.kind === 'script') return scriptSource(entry.text);
    assert(file !== undefined);
    return fileSource(this.#manifests.files, file, this.#names.of(file), loader);
  }

  /** Does to a file what esbuild cannot do to one file among many. */
  async #prepare(id: string, read: Source): Promise<Source> {
    const file = this.#files.get(id);
    let source = read;
    if (!read.isOwn) source = { ...read, contents: rewriteNodeIdioms(read.contents) };
    else if (file !== undefined && read.loader.startsWith('ts'))
      source = await compileDecorators(read, this.#tsconfigs.of(file.path));
    const isModule = ES_MODULE_ID.test(id) || read.linesBefore > 0;
    if (read.isOwn && !isModule) this.#defaultUses.set(id, defaultUsesIn(source.contents));
    return isModule ? source : { ...source, commonJs: await compileCommonJs(source, id) };
  }
}
