/**
 * Chooses between a package's build for Node and its build for the web, wherever an import leads to both.
 * The build for Node gives Node's answers, so it is taken unless it needs what a peer lacks and the other does not.
 * @module
 */
import { join } from 'node:path';
import type { ImportKind } from 'esbuild';
import { nodeModuleNamed } from '../../../shared/node-modules.js';
import { routeFrom } from '../../support/paths.js';
import type { FileSystem } from './file-system.js';
import { globalsUsedBy } from './globals.js';
import { type ImportRules, refusedBuiltInNamed, type Verdict } from './import-rules.js';
import { withPlainRequires } from './node-idioms.js';
import { isPath, type Manifests, type Package, type SourceFile } from './packages.js';
import type { Platform } from './resolvers.js';
import { fileSource, isCode, loaderFor, type Source } from './sources.js';
import { hasKnownMembers } from './stubs.js';
import { type FoundImport, importsIn, tokensOf } from './tokens.js';

const NETWORK_MODULES = ['dgram', 'dns', 'http', 'http2', 'https', 'net', 'tls'];
const DOM_GLOBALS = ['document', 'window', 'DOMParser', 'XMLHttpRequest'];

/** What a file may lack, besides Node's modules by name: a package, a native addon, or Node's own internals. */
const SOMETHING_ELSE = 'something else';

/** A build that imports the network and more files than this is taken for a client. Reading on would slow the build. */
const MAX_FILES_BESIDE_NETWORK = 100;

const USES_NODE_ITSELF = /\bprocess\.(?:binding\(|dlopen\()/;
const USES_OWN_PLACE = /\b(?:__dirname|import\.meta\.(?:url|dirname)|require\.resolve)\b/;
const READS_FILES = /\b(?:readFile|readdir|readSync|createReadStream)/;
const USES_WEB_NETWORK = /fetch|XMLHttpRequest|WebSocket|EventSource/i;

/** What one attempt at a build has learnt for the next. */
export interface Findings {
  /** The folders of the packages whose `module` build must not be used. */
  takenAsOnNode: Set<string>;
  /** Whether the bundle holds the web build of a network client. */
  hasWebClient: boolean;
}

interface FileFacts {
  imports: FoundImport[];
  usesNodeItself: boolean;
  usesOwnPlace: boolean;
  readsFiles: boolean;
}

/** Of a file, with all that it imports. */
interface Needs {
  lacks: Set<string>;
  /** Whether one package both reads files and asks where it is installed. */
  readsOwnFiles: boolean;
}

function readCode(files: FileSystem, file: SourceFile): Source | undefined {
  const loader = loaderFor(file.path);
  const source = loader !== undefined && isCode(loader) ? fileSource(files, file, '', loader) : undefined;
  return typeof source === 'string' ? undefined : source;
}

function lacksNetwork({ lacks }: Pick<Needs, 'lacks'>): boolean {
  return NETWORK_MODULES.some((name) => lacks.has(name));
}

/** Packages import these for jobs on the side, such as reading a file that the caller names. */
function isForSideJobs(builtIn: string): boolean {
  return builtIn === 'fs' || builtIn === 'fs/promises' || hasKnownMembers(builtIn);
}

function cached<Value>(cache: Map<string, Value>, key: string, compute: () => Value): Value {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  return value;
}

/** Whether these sources use a part of the DOM that they never test for, and whether they test for any. */
async function useOfDom(sources: Source[]): Promise<{ needsDom: boolean; asksForDom: boolean }> {
  const uses = await Promise.all(sources.map((source) => globalsUsedBy(source, DOM_GLOBALS)));
  const checked = uses.flatMap((each) => each.checked);
  const needsDom = uses.some(({ used }, index) => {
    // Beside these names, or behind `?.`, `window` is only one of the places where code looks for the global object.
    const isWindowOptional = /\b(?:globalThis|self)\b|\bwindow\?\./.test(sources[index]!.text);
    return used.some((name) => !checked.includes(name) && !(name === 'window' && isWindowOptional));
  });
  return { needsDom, asksForDom: checked.length > 0 };
}

export class BuildChoice {
  readonly #rules: ImportRules;
  readonly #manifests: Manifests;
  readonly #findings: Findings;
  readonly #chosenForNode = new Set<string | undefined>();
  readonly #warnings = new Set<string>();
  readonly #facts = new Map<string, FileFacts>();
  readonly #needs = new Map<string, Promise<Needs>>();
  readonly #networkClients = new Map<string, Promise<boolean>>();
  readonly #choices = new Map<string, Promise<boolean>>();
  #tookNodeWithoutNetwork = false;

  constructor(rules: ImportRules, manifests: Manifests, findings: Findings) {
    this.#rules = rules;
    this.#manifests = manifests;
    this.#findings = findings;
  }

  /** One for each web build that the author's own files import. */
  get warnings(): string[] {
    return [...this.#warnings].sort();
  }

  /** If so, the build must be repeated: a client's web build could not send what a build for Node makes. */
  get hasMixedBuilds(): boolean {
    return this.#tookNodeWithoutNetwork && this.#findings.hasWebClient;
  }

  /** Whether the file's package got its build for Node, although it has one for the web. */
  wasChosenForNode({ owner }: SourceFile): boolean {
    return owner !== undefined && this.#chosenForNode.has(owner.folder);
  }

  /** `importer` is left out for the text of a source, a script or a provided module. */
  async choose(specifier: string, kind: ImportKind, importer: SourceFile | undefined): Promise<Verdict> {
    const web = await this.#rules.check(specifier, kind, importer, 'web');
    if (web.kind === 'refused') return web;
    if (isPath(specifier) && !(importer && this.#manifests.hasBrowserMap(importer))) return web;
    const node = await this.#onNode(specifier, kind, importer);
    if (node.kind === 'built-in') return web.kind === 'file' && !nodeModuleNamed(node.name) ? web : node;
    if (node.kind !== 'file') return web;
    if (web.kind !== 'file' && web.kind !== 'empty') return node;
    if (web.kind === 'file' && web.file.path === node.file.path) return web;

    const other = web.kind === 'file' ? web.file : undefined;
    const prefersWeb = isPath(specifier) && importer !== undefined && (await this.#runsAsOnWeb(importer));
    const key = JSON.stringify([node.file.path, other?.path, prefersWeb]);
    if (await cached(this.#choices, key, () => this.#takesNode(node.file, other, prefersWeb))) {
      this.#chosenForNode.add(node.file.owner?.folder);
      return node;
    }
    if (importer?.owner === undefined && other !== undefined) await this.#warnOf(other, node.file);
    return web;
  }

  async #warnOf({ owner, path }: SourceFile, node: SourceFile): Promise<void> {
    if (owner === undefined) return;
    const { lacks } = await this.#needsOf(node);
    const lacked = [...lacks].filter((name) => name !== SOMETHING_ELSE).sort();
    const need = lacked.length > 0 ? lacked.join(', ') : 'what a peer lacks';
    this.#warnings.add(
      `${owner.name}: its web build (${routeFrom(owner.folder, path)}) is bundled, because its build for Node needs ${need}; follow the package's documentation for browsers or workers`,
    );
  }

  async #onNode(specifier: string, kind: ImportKind, importer: SourceFile | undefined): Promise<Verdict> {
    const check = (platform: Platform): Promise<Verdict> =>
      this.#rules.check(specifier, kind, importer, platform);
    if (kind === 'require-call') return check('node');
    const verdict = await check('node-bundler');
    const folder = verdict.kind === 'file' ? verdict.file.owner?.folder : undefined;
    return folder !== undefined && this.#findings.takenAsOnNode.has(folder) ? check('node') : verdict;
  }

  /** A file that cannot run as on Node gets the rest of its package as the package's author meant for the web. */
  async #runsAsOnWeb(file: SourceFile): Promise<boolean> {
    const { owner } = file;
    if (owner === undefined) return false;
    const importsDisabledBuiltIn = this.#factsOf(file).imports.some(
      ({ specifier }) => refusedBuiltInNamed(specifier) && this.#manifests.disablesImport(owner, specifier),
    );
    return (
      importsDisabledBuiltIn || cached(this.#networkClients, owner.folder, () => this.#replacesNetwork(owner))
    );
  }

  /** Whether a package's `browser` field replaces a file that needs the network. */
  async #replacesNetwork(owner: Package): Promise<boolean> {
    const manifest = { path: join(owner.folder, 'package.json'), owner };
    for (const specifier of this.#manifests.replacedFiles(owner)) {
      const replaced = await this.#onNode(specifier, 'require-call', manifest);
      if (replaced.kind === 'file' && lacksNetwork(await this.#needsOf(replaced.file))) return true;
    }
    return false;
  }

  /** `web` is left out where the web has an empty module. */
  async #takesNode(node: SourceFile, web: SourceFile | undefined, prefersWeb: boolean): Promise<boolean> {
    const needs = await this.#needsOf(node);
    const { lacks, readsOwnFiles } = needs;
    if (lacks.size === 0 && !prefersWeb) return true;
    if (prefersWeb && lacksNetwork(needs)) this.#findings.hasWebClient = true;
    if (web === undefined) return false;
    const webSources = await this.#ownSourcesForWeb(web);
    const { needsDom, asksForDom } = await useOfDom(webSources);
    // A client's job is the network, which only its web build can do. One that asks for a DOM may do without.
    if (lacksNetwork(needs) && needsDom && !asksForDom) return true;
    const hasOnlySideJobs = [...lacks].every((name) => isForSideJobs(name) || NETWORK_MODULES.includes(name));
    const wouldRun = hasOnlySideJobs && !readsOwnFiles && !prefersWeb;
    if (lacksNetwork(needs)) return this.#doesWithoutNetwork(webSources, wouldRun);
    if (needsDom || wouldRun) return true;
    // Some web builds are the same code with an empty `fs`, which only hides why reading a file fails.
    const readsOnlyForCaller = lacks.size === 1 && lacks.has('fs') && !readsOwnFiles;
    return readsOnlyForCaller && webSources.some(({ text }) => text.includes('.readFileSync'));
  }

  /** The network is only a side job of a package whose web build never uses it. */
  #doesWithoutNetwork(webSources: Source[], wouldRun: boolean): boolean {
    if (webSources.some(({ text }) => USES_WEB_NETWORK.test(text))) this.#findings.hasWebClient = true;
    const takesNode = wouldRun && !this.#findings.hasWebClient;
    this.#tookNodeWithoutNetwork ||= takesNode;
    return takesNode;
  }

  #needsOf(file: SourceFile): Promise<Needs> {
    return cached(this.#needs, file.path, () => this.#survey(file));
  }

  /** Follows a file's imports as Node would. A dependency's web build may not offer what the file expects of it. */
  async #survey(start: SourceFile): Promise<Needs> {
    const lacks = new Set<string>();
    const files = new Map([[start.path, start]]);
    for (const file of files.values()) {
      const { imports, usesNodeItself } = this.#factsOf(file);
      if (usesNodeItself || loaderFor(file.path) === undefined) lacks.add(SOMETHING_ELSE);
      for (const { specifier, kind, literal } of imports) {
        if (literal.isGuarded || nodeModuleNamed(specifier) !== undefined) continue;
        const node = await this.#onNode(specifier, kind, file);
        if (node.kind === 'built-in' && nodeModuleNamed(node.name) !== undefined) continue;
        if (node.kind !== 'file') lacks.add(node.kind === 'built-in' ? node.name : SOMETHING_ELSE);
        else files.set(node.file.path, node.file);
      }
      if (lacksNetwork({ lacks }) && files.size > MAX_FILES_BESIDE_NETWORK) {
        lacks.add(SOMETHING_ELSE);
        break;
      }
    }
    const ownersWhere = (fact: 'usesOwnPlace' | 'readsFiles'): (string | undefined)[] =>
      [...files.values()]
        .filter((file) => this.#facts.get(file.path)?.[fact])
        .map(({ owner }) => owner?.folder);
    const readers = new Set(ownersWhere('readsFiles'));
    return { lacks, readsOwnFiles: ownersWhere('usesOwnPlace').some((folder) => readers.has(folder)) };
  }

  /** A file, and those of its own package that it imports on the web. */
  async #ownSourcesForWeb(start: SourceFile): Promise<Source[]> {
    const files = new Map([[start.path, start]]);
    for (const file of files.values()) {
      for (const { specifier, kind } of this.#factsOf(file).imports) {
        const web = isPath(specifier) ? await this.#rules.check(specifier, kind, file, 'web') : undefined;
        if (web?.kind === 'file') files.set(web.file.path, web.file);
      }
    }
    return [...files.values()].flatMap((file) => readCode(this.#manifests.files, file) ?? []);
  }

  #factsOf(file: SourceFile): FileFacts {
    return cached(this.#facts, file.path, () => {
      const text = readCode(this.#manifests.files, file)?.text ?? '';
      return {
        imports: importsIn(tokensOf(withPlainRequires(text))),
        usesNodeItself: USES_NODE_ITSELF.test(text),
        usesOwnPlace: USES_OWN_PLACE.test(text),
        readsFiles: READS_FILES.test(text),
      };
    });
  }
}
