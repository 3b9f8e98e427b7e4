/**
 * Runs esbuild on one job, and lays out the bundle.
 * @module
 */
import { build, type BuildOptions } from 'esbuild';
import type { BuildJob, BuildOutcome } from '../job.js';
import { LINK_NAME, moduleBundle } from '../layout.js';
import { MAX_TEXT_BYTES } from '../limits.js';
import { TOO_LARGE } from '../text.js';
import { checkTypeMetadata } from './decorators.js';
import { FileNames } from './file-names.js';
import { absentGlobalWarnings } from './globals.js';
import { problemsOf, warningsOf } from './messages.js';
import { ENTRY_SPECIFIER, ModuleGraph } from './module-graph.js';
import { BUILD_OPTIONS, isBuildFailure, outputOf } from './options.js';
import { Resolvers } from './resolvers.js';
import { finishMap } from './source-map.js';

const OPTIONS = {
  ...BUILD_OPTIONS,
  // An ES module, so that top-level await works. This entry exports nothing, so no `export` is left.
  stdin: { contents: `import * as namespace from "${ENTRY_SPECIFIER}"; ${LINK_NAME}.export(namespace);` },
  format: 'esm',
} satisfies BuildOptions;

const BUNDLE_TOO_LARGE = { problems: [{ text: `The bundle ${TOO_LARGE}` }] };

/** In esbuild's helper for importing CommonJS: when the default export is `module.exports` itself. */
const DEFAULT_IS_EXPORTS = /^ {2}isNodeMode \|\| !mod \|\| !mod\.__esModule(?= \?)/m;
const IMPORTS_AS_BABEL_DOES = /\b__toESM\(require_[\w$]+\(\)\)/;

/**
 * esbuild gives no default export to a CommonJS module that was compiled from an ES module without one. On Node its
 * default export is `module.exports`.
 */
function withDefaultExports(code: string, graph: ModuleGraph): string {
  const hasCompiledModule = [...graph.sources.values()].some(({ text }) => text.includes('__esModule'));
  if (!hasCompiledModule || !IMPORTS_AS_BABEL_DOES.test(code)) return code;
  return code.replace(DEFAULT_IS_EXPORTS, '$& || !("default" in mod)');
}

/** Gives nothing if the build has learnt something that calls for another. */
async function attempt(graph: ModuleGraph, names: FileNames): Promise<BuildOutcome | undefined> {
  const { sources } = graph;
  try {
    const { outputFiles, warnings } = await build({ ...OPTIONS, plugins: [graph.plugin] });
    if (graph.dropModuleBuilds([]) || graph.choice.hasMixedBuilds || names.sortCopies()) return undefined;
    if (outputFiles.some(({ contents }) => contents.length > MAX_TEXT_BYTES)) return BUNDLE_TOO_LARGE;
    const output = outputOf(outputFiles);
    const code = withDefaultExports(output.code, graph);
    const { map, functions } = finishMap(code, output.map, sources);
    const bundle = moduleBundle(code, functions, map);
    if (Buffer.byteLength(bundle) > MAX_TEXT_BYTES) return BUNDLE_TOO_LARGE;
    const problem = checkTypeMetadata(sources.values(), code + functions);
    if (problem !== undefined) return { problems: [problem] };
    return {
      bundle,
      warnings: [
        ...(await absentGlobalWarnings(sources.values())),
        ...graph.choice.warnings,
        ...warningsOf(warnings, sources),
      ],
      files: graph.files,
    };
  } catch (error) {
    if (!isBuildFailure(error)) throw error;
    return graph.dropModuleBuilds(error.errors) ? undefined : { problems: problemsOf(error.errors, sources) };
  }
}

export async function compile(job: BuildJob): Promise<BuildOutcome> {
  const names = new FileNames(job.base ?? job.root);
  const resolvers = new Resolvers();
  const shared = { names, resolvers, takenAsOnNode: new Set<string>(), hasWebClient: false };
  let outcome: BuildOutcome | undefined;
  // If an attempt throws, esbuild's process is ended, and the resolvers with it.
  while (outcome === undefined) outcome = await attempt(new ModuleGraph(job, shared), names);
  await resolvers.close();
  return outcome;
}
