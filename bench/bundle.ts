/**
 * How the benchmark and the soak are built.
 * @module
 */
import { build, type BuildOptions, type Plugin } from 'esbuild';

/** This folder is a package of its own, so the name `peerward` does not resolve in it. */
const builtPeerward: Plugin = {
  name: 'built-peerward',
  setup(builder) {
    builder.onResolve({ filter: /^peerward(\/\w+)?$/ }, ({ path }) => ({
      path: `../../dist/${path.split('/')[1] ?? 'index'}.js`,
      external: true,
    }));
  },
};

export function bundle(entryPoints: string[], outdir: string, options: BuildOptions): Promise<unknown> {
  return build({
    absWorkingDir: import.meta.dirname,
    entryPoints,
    outdir,
    entryNames: '[name]',
    bundle: true,
    target: 'es2023',
    ...options,
  });
}

/** Builds programs for Node into `bench/dist`. */
export function bundleForNode(entryPoints: string[]): Promise<unknown> {
  return bundle(entryPoints, 'dist', {
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [builtPeerward],
  });
}
