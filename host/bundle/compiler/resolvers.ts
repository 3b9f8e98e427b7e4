/**
 * Asks esbuild's resolver where an import leads, for each of the platforms that a package may have a build for.
 * @module
 */
import { type BuildContext, type BuildOptions, context, type ImportKind, type PluginBuild } from 'esbuild';
import { BUILD_OPTIONS } from './options.js';
import type { Resolved } from './packages.js';

/** `node-bundler` is Node with the `module` field and condition, whose ES modules give smaller bundles. */
export type Platform = 'web' | 'node' | 'node-bundler';

const OPTIONS: Record<Platform, BuildOptions> = {
  web: {},
  node: { platform: 'node', conditions: [] },
  'node-bundler': { platform: 'node', conditions: ['module'], mainFields: ['module', 'main'] },
};

interface Resolver {
  build: BuildContext;
  resolve: PluginBuild['resolve'];
}

/** esbuild lends its resolver only to a plugin, so each platform has a build that is never run. */
async function openResolver(platform: Platform): Promise<Resolver> {
  let resolve!: PluginBuild['resolve'];
  const plugin = {
    name: 'resolver',
    setup: (build: PluginBuild) => void (resolve = build.resolve.bind(build)),
  };
  const build = await context({ ...BUILD_OPTIONS, ...OPTIONS[platform], plugins: [plugin] });
  return { build, resolve };
}

export class Resolvers {
  readonly #open = new Map<Platform, Promise<Resolver>>();
  readonly #answers = new Map<string, Promise<Resolved | undefined>>();

  /** Results are cached: esbuild lists the same folders for each request, and a package's files repeat imports. */
  resolve(
    platform: Platform,
    specifier: string,
    kind: ImportKind,
    from: string,
  ): Promise<Resolved | undefined> {
    const request = JSON.stringify([platform, specifier, kind, from]);
    const answer = this.#answers.get(request) ?? this.#ask(platform, specifier, kind, from);
    this.#answers.set(request, answer);
    return answer;
  }

  async close(): Promise<void> {
    for (const resolver of this.#open.values()) await (await resolver).build.dispose();
  }

  async #ask(
    platform: Platform,
    specifier: string,
    kind: ImportKind,
    resolveDir: string,
  ): Promise<Resolved | undefined> {
    const resolver = this.#open.get(platform) ?? openResolver(platform);
    this.#open.set(platform, resolver);
    const { errors, external, namespace, path, sideEffects } = await (
      await resolver
    ).resolve(specifier, { kind, resolveDir });
    // esbuild's own errors are dropped: they quote paths and manifests that the author may not see.
    if (errors.length > 0) return undefined;
    return external || namespace === 'file' ? { path, sideEffects, isBuiltIn: external } : undefined;
  }
}
