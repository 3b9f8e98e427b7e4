/**
 * Sets up TypeScript for a peer: the project's own strictness and paths, with a peer's globals and module rules.
 * @module
 */
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type ts from 'typescript';
import type { Isolation } from '../../index.js';
import type { TypeScript } from './typescript.js';

export interface CheckedPeer {
  /** Real paths. */
  entry: string;
  root: string;
  isolation: Isolation | undefined;
}

export const PEER_GLOBALS = fileURLToPath(new URL('./types/peer-globals.d.ts', import.meta.url));
const PEER_ENTRY_TYPES = fileURLToPath(new URL('./types/peer/index.d.ts', import.meta.url));

export const DECLARATION_FILE = /\.d\.[cm]?ts$/;
const JAVASCRIPT_FILE = /\.([cm]?js|jsx)$/i;

/** What QuickJS and Node 24 have beyond ES2023. An older TypeScript passes over the names that it does not know. */
const NEWER_LIBRARIES = [
  'es2024',
  ...['array', 'collection', 'disposable', 'float16', 'iterator', 'promise'].map((name) => `esnext.${name}`),
];
const FIRST_NODE_WITH_THEM = 24;

/** The globals of other runtimes, which a package's declarations may refer to. */
const FOREIGN_GLOBALS =
  /\/node_modules\/(@types\/(node|web|bun|deno)|bun-types)\/|\/lib\.(dom|webworker|scripthost)\b[\w.]*\.d\.ts$|\/peer-globals\.d\.ts$/;

/** A config that lists no file is no fault here, since the peer is named. */
const NO_INPUTS = [18002, 18003];

/** These are about output, or would switch a part of the check off. */
const IGNORED_OPTIONS = [
  ...['composite', 'declaration', 'declarationMap', 'emitDeclarationOnly', 'importHelpers', 'incremental'],
  ...['isolatedDeclarations', 'noCheck', 'noLib', 'noResolve', 'outFile', 'rootDir'],
];

function readProject(typescript: TypeScript, entry: string): ts.ParsedCommandLine | undefined {
  const { sys } = typescript;
  const exists = (path: string): boolean => sys.fileExists(path);
  const nearest = ['tsconfig.json', 'jsconfig.json']
    .flatMap((name) => typescript.findConfigFile(dirname(entry), exists, name) ?? [])
    .sort((a, b) => b.length - a.length)[0];
  if (nearest === undefined) return undefined;
  const errors: ts.Diagnostic[] = [];
  const host = { ...sys, onUnRecoverableConfigFileDiagnostic: (error: ts.Diagnostic) => errors.push(error) };
  const parsed = typescript.getParsedCommandLineOfConfigFile(nearest, undefined, host);
  if (parsed === undefined) return { options: {}, fileNames: [], errors };
  const all = typescript.getConfigFileParsingDiagnostics(parsed);
  return { ...parsed, errors: all.filter(({ code }) => !NO_INPUTS.includes(code)) };
}

function librariesFor(typescript: TypeScript, isolation: Isolation | undefined): string[] | undefined {
  const isOlder = isolation === 'process' && Number.parseInt(process.versions.node) < FIRST_NODE_WITH_THEM;
  const lib = ['es2023', ...(isOlder ? [] : NEWER_LIBRARIES)];
  return typescript.convertCompilerOptionsFromJson({ lib }, '.').options.lib;
}

function optionsFor(typescript: TypeScript, peer: CheckedPeer, own: ts.CompilerOptions): ts.CompilerOptions {
  // JavaScript that its project does not check has no annotations to hold it to.
  const isUntyped = JAVASCRIPT_FILE.test(peer.entry) && !own.checkJs;
  return {
    ...own,
    ...Object.fromEntries(IGNORED_OPTIONS.map((name) => [name, undefined])),
    ...(isUntyped && { checkJs: true, strict: false, noImplicitAny: false }),
    lib: librariesFor(typescript, peer.isolation),
    libReplacement: false,
    types: [],
    // The worker supplies this module, so it need not be installed.
    paths: { ...own.paths, 'peerward/peer': [PEER_ENTRY_TYPES] },
    target: typescript.ScriptTarget.ES2023,
    module: typescript.ModuleKind.Preserve,
    moduleResolution: typescript.ModuleResolutionKind.Bundler,
    allowImportingTsExtensions: true,
    allowJs: true,
    allowSyntheticDefaultImports: true,
    esModuleInterop: true,
    resolveJsonModule: true,
    noEmit: true,
  };
}

/** The author's own `.d.ts` files: those of the project, or those under `root` if the project leaves the peer out. */
function ambientFiles(typescript: TypeScript, { entry, root }: CheckedPeer, listed: string[]): string[] {
  const ofProject = listed.filter((path) => DECLARATION_FILE.test(path));
  if (listed.some((path) => resolve(path) === entry)) return ofProject;
  const include = ['**/*.d.ts', '**/*.d.mts', '**/*.d.cts'];
  return [
    ...ofProject,
    ...typescript.parseJsonConfigFileContent({ include }, typescript.sys, root).fileNames,
  ];
}

function hostFor(typescript: TypeScript, options: ts.CompilerOptions): ts.CompilerHost {
  const host = typescript.createCompilerHost(options);
  host.readFile = (path) => {
    if (FOREIGN_GLOBALS.test(path) && resolve(path) !== PEER_GLOBALS) return '';
    const text = typescript.sys.readFile(path);
    const hasAtomics = path.endsWith('/lib.es2017.sharedmemory.d.ts');
    return hasAtomics ? text?.replace('declare var Atomics: Atomics;', '') : text;
  };
  return host;
}

export function createProgram(typescript: TypeScript, peer: CheckedPeer): ts.Program {
  const project = readProject(typescript, peer.entry);
  const options = optionsFor(typescript, peer, project?.options ?? { strict: true });
  return typescript.createProgram({
    rootNames: [PEER_GLOBALS, peer.entry, ...ambientFiles(typescript, peer, project?.fileNames ?? [])],
    options,
    host: hostFor(typescript, options),
    configFileParsingDiagnostics: project?.errors,
  });
}
