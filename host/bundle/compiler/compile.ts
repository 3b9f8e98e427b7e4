/**
 * Runs esbuild on one job, lays out the bundle, and warns of globals that a peer does not have.
 * @module
 */
import { build, transform, type BuildFailure, type BuildOptions, type OutputFile } from 'esbuild';
import { ABSENT_GLOBALS } from '../../support/absent-globals.js';
import type { BuildJob, BuildOutcome } from '../job.js';
import { LINK_NAME, moduleBundle } from '../layout.js';
import { MAX_TEXT_BYTES } from '../limits.js';
import { TOO_LARGE } from '../text.js';
import { FileNames } from './file-names.js';
import { problemsOf, warningsOf } from './messages.js';
import { ENTRY_SPECIFIER, ModuleGraph } from './module-graph.js';
import { finishMap } from './source-map.js';
import { isCode, type Source } from './sources.js';

/** Packages read this to choose their fast paths, so every build replaces it. */
const DEFINED = { 'process.env.NODE_ENV': '"production"' };

const OPTIONS = {
  // An ES module, so that top-level await works. This entry exports nothing, so no `export` is left.
  stdin: { contents: `import * as namespace from "${ENTRY_SPECIFIER}"; ${LINK_NAME}.export(namespace);` },
  format: 'esm',
  bundle: true,
  write: false,
  outfile: 'peer.js',
  target: 'es2023',
  // `ses` refuses code that contains either.
  supported: { 'dynamic-import': false, 'import-meta': false },
  platform: 'browser',
  // A package's build for workers needs no DOM, where its build for browsers may.
  conditions: ['worker', 'module'],
  define: DEFINED,
  // Bundling renames what collides, and code reads `constructor.name`.
  keepNames: true,
  // No tsconfig.json is read: it could come from above root, or point outside.
  tsconfigRaw: {},
  legalComments: 'eof',
  sourcemap: 'external',
  sourcesContent: false,
  logLevel: 'silent',
  logOverride: { 'empty-glob': 'error' },
} satisfies BuildOptions;

const BUNDLE_TOO_LARGE = { problems: [{ text: `The bundle ${TOO_LARGE}` }] };

const MARK = '__peerward_absent_';
const MENTION = new RegExp(`\\b(?:${[...ABSENT_GLOBALS.keys()].join('|')})\\b`);
const MARKED = Object.fromEntries([...ABSENT_GLOBALS.keys()].map((name) => [name, `${MARK}${name}`]));

/** `define` replaces a name only where it means the global: not in a local, a type, a string or a comment. */
async function absentGlobalsUsedBy({ contents, loader }: Source): Promise<string[]> {
  const { code } = await transform(contents, {
    loader,
    define: { ...DEFINED, ...MARKED },
    logLevel: 'silent',
  });
  return [...ABSENT_GLOBALS.keys()].filter((name) => {
    const isChecked = new RegExp(`typeof ${MARK}${name}(?![.[(])`).test(code);
    return code.includes(MARK + name) && !isChecked;
  });
}

/** One warning for each global, naming the first file that uses it without a `typeof` check. */
async function absentGlobalWarnings(sources: Iterable<Source>): Promise<string[]> {
  const suspects = [...sources].filter(
    ({ isOwn, loader, text }) => isOwn && isCode(loader) && MENTION.test(text),
  );
  const warnings = new Map<string, string>();
  for (const source of suspects.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    for (const name of await absentGlobalsUsedBy(source)) {
      if (warnings.has(name)) continue;
      warnings.set(name, `${source.name}: ${name} does not exist in a peer; ${ABSENT_GLOBALS.get(name)}`);
    }
  }
  return [...warnings.values()];
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && 'errors' in error;
}

function textOf(files: OutputFile[], extension: string): string {
  return files.find(({ path }) => path.endsWith(extension))?.text ?? '';
}

export async function compile(
  job: BuildJob,
  names = new FileNames(job.base ?? job.root),
): Promise<BuildOutcome> {
  const graph = new ModuleGraph(job, names);
  try {
    const { outputFiles, warnings } = await build({ ...OPTIONS, plugins: [graph.plugin] });
    if (names.sortCopies()) return await compile(job, names);
    if (outputFiles.some(({ contents }) => contents.length > MAX_TEXT_BYTES)) return BUNDLE_TOO_LARGE;
    const bundle = moduleBundle(
      textOf(outputFiles, '.js'),
      finishMap(textOf(outputFiles, '.map'), graph.sources),
    );
    if (Buffer.byteLength(bundle) > MAX_TEXT_BYTES) return BUNDLE_TOO_LARGE;
    const absentGlobals = await absentGlobalWarnings(graph.sources.values());
    return {
      bundle,
      warnings: [...absentGlobals, ...warningsOf(warnings, graph.sources)],
      files: graph.files,
    };
  } catch (error) {
    if (!isBuildFailure(error)) throw error;
    return { problems: problemsOf(error.errors, graph.sources) };
  }
}
