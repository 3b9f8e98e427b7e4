/**
 * Compiles a CommonJS file by itself, to a function that stands outside the bundle's strict code. That lets it run
 * in sloppy mode, as on Node. In the main build a stub takes its place, imports what it imports, and calls it.
 * @module
 */
import { devNull } from 'node:os';
import { build, type Metafile, type Plugin } from 'esbuild';
import { digestOf } from '../../../shared/digest.js';
import { LINK_NAME } from '../layout.js';
import { refusedBuiltInNamed } from './import-rules.js';
import { standInsOf } from './node-idioms.js';
import { BUILD_OPTIONS, isBuildFailure, outputOf } from './options.js';
import type { CommonJsFunction, Source } from './sources.js';
import { hasKnownMembers, LATE_REQUIRE, RUN_COMMON_JS, STAND_IN_PREFIX } from './stubs.js';
import { asksForStrictMode, type FoundImport } from './tokens.js';

type Imports = Metafile['inputs'][string]['imports'];

const MENTIONS_COMMON_JS = /\b(?:module|exports|require)\b/;
const MODULE_SYNTAX = /^\s?(?:import\s*[\w{*"']|export\b)|;export\s*\{/m;
const USES_NODE_WRAPPER = /\b(?:__dirname|__filename|module\.parent)\b/;

/** A file that finds this goes on to require Node's modules, often without a use for them, as Emscripten's output does. */
const TESTS_FOR_NODE = /\bversions\??\.node\b/;

/** With esbuild's own `external` option, a pattern would put the names of all the files that it matches in the code. */
const LEAVE_IMPORTS: Plugin = {
  name: 'leave-imports',
  setup(builder) {
    builder.onResolve({ filter: /^/ }, () => ({ external: true }));
    // Only a pattern gets here. The main build then refuses it.
    builder.onLoad({ filter: /^/ }, () => ({ errors: [{ text: 'a pattern' }] }));
  },
};

const { stringify } = JSON;

function hasCommonJsExtension({ name }: Source): boolean {
  return /\.c[jt]s$/i.test(name);
}

/** Whether a file looks like CommonJS that was compiled from an ES module, or that passes on another's exports. */
export function mayBeCompiledModule({ text }: Source): boolean {
  return /\b__esModule\b|\bmodule\.exports\s*=\s*require\(/.test(text) && !MODULE_SYNTAX.test(text);
}

/** Spares esbuild a run for the files that plainly need none. A strict file can stay in the main build. */
function mayNeedFunction(source: Source): boolean {
  const { contents, isOwn } = source;
  if (asksForStrictMode(contents)) return !isOwn && USES_NODE_WRAPPER.test(contents);
  if (hasCommonJsExtension(source) || MENTIONS_COMMON_JS.test(contents)) return true;
  return !isOwn && !MODULE_SYNTAX.test(contents);
}

/** esbuild has turned `import(name)` into a promise of `require(name)`, which therefore may give a thenable. */
function loaderOfImport(specifier: string): string {
  return `() => ({ then: (...both) => import(${stringify(specifier)}).then(...both) })`;
}

function loaderOfRequire(specifier: string, standIns: FoundImport[], testsForNode: boolean): string {
  const requires = standIns.filter((found) => found.specifier === specifier);
  const plain = `require(${stringify(specifier)})`;
  const standIn = `require(${stringify(STAND_IN_PREFIX + specifier)})`;
  if (requires.length === 0) return `() => ${plain}`;
  const runsOnlyAtLoad = requires.every(({ literal }) => literal.isTopLevel);
  if (runsOnlyAtLoad || testsForNode || hasKnownMembers(refusedBuiltInNamed(specifier) ?? ''))
    return `() => ${standIn}`;
  // A file that asks later is about to use the module, and its caller may be ready for the failure.
  return `(isLoading) => isLoading ? ${standIn} : ${plain}`;
}

function stubFor(functionName: string, source: Source, imports: Imports, standIns: FoundImport[]): string {
  const testsForNode = TESTS_FOR_NODE.test(source.text);
  const loaders = new Map<string, string>();
  for (const { path, kind } of imports) {
    if (kind === 'require-call') loaders.set(path, loaderOfRequire(path, standIns, testsForNode));
    if (kind === 'dynamic-import' && !loaders.has(path)) loaders.set(path, loaderOfImport(path));
  }
  const table = [...loaders].map(([specifier, loader]) => `[${stringify(specifier)}]: ${loader},\n`);
  const given = [functionName, stringify(`/${source.name}`), 'module', `{\n${table.join('')}}`];
  return `require("${RUN_COMMON_JS}")(${given.join(', ')}, require("${LATE_REQUIRE}"));`;
}

/** Gives nothing for a file that the main build should take as it is, or whose faults that build will report. */
export async function compileCommonJs(source: Source, id: string): Promise<CommonJsFunction | undefined> {
  const { contents, loader, isOwn } = source;
  const standIns = isOwn ? [] : standInsOf(contents);
  if (standIns.length === 0 && !mayNeedFunction(source)) return undefined;
  const built = await build({
    ...BUILD_OPTIONS,
    stdin: { contents, loader, resolveDir: devNull },
    format: 'cjs',
    plugins: [LEAVE_IMPORTS],
    treeShaking: false,
    metafile: true,
  }).catch((error: unknown) => {
    if (!isBuildFailure(error)) throw error;
  });
  const input = built && Object.values(built.metafile.inputs)[0];
  if (!built || input === undefined || input.format === 'esm') return undefined;
  const requires = input.imports.some(({ kind }) => kind === 'require-call');
  // The package.json that makes an author's file an ES module may lie above root, so the text has to decide.
  if (isOwn && input.format !== 'cjs' && !requires && !hasCommonJsExtension(source)) return undefined;

  const { code, map } = outputOf(built.outputFiles);
  const functionName = `${LINK_NAME}_${digestOf(id).slice(-12)}`;
  const parameters = `exports, require, module${isOwn ? '' : ', __filename, __dirname'}`;
  return {
    code: `function ${functionName}(${parameters}) {\n${code.replace(/^#!/, '//')}}\n`,
    mappings: `;${(JSON.parse(map) as { mappings: string }).mappings}`,
    stub: stubFor(functionName, source, input.imports, standIns),
    warnings: isOwn ? built.warnings : [],
  };
}
