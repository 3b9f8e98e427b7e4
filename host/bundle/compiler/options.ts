/**
 * The options that every run of esbuild on a peer's code shares.
 * @module
 */
import type { BuildFailure, BuildOptions, OutputFile } from 'esbuild';

/** Packages read this to choose their fast paths, so every build replaces it. */
export const DEFINED = { 'process.env.NODE_ENV': '"production"' };

export const BUILD_OPTIONS = {
  bundle: true,
  write: false,
  outfile: 'peer.js',
  target: 'es2023',
  // A bundle is evaluated as a script, which can load no module.
  supported: { 'dynamic-import': false, 'import-meta': false },
  platform: 'browser',
  // A package's build for workers needs no DOM, where its build for browsers may.
  conditions: ['worker', 'module'],
  define: DEFINED,
  // Bundling renames what collides, and code reads `constructor.name`.
  keepNames: true,
  // esbuild reads no tsconfig.json: it could come from above root, or point outside.
  tsconfigRaw: {},
  legalComments: 'eof',
  sourcemap: 'external',
  sourcesContent: false,
  logLevel: 'silent',
  logOverride: { 'empty-glob': 'error' },
} satisfies BuildOptions;

export function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && 'errors' in error;
}

/** The code and the source map of a build with these options. */
export function outputOf(files: OutputFile[]): { code: string; map: string } {
  const textOf = (extension: string): string =>
    files.find(({ path }) => path.endsWith(extension))?.text ?? '';
  return { code: textOf('.js'), map: textOf('.map') };
}
