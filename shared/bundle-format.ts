/**
 * The stored form of a peer, version 1:
 *
 *     // peerward bundle 1
 *     (async function (__peerward) { "use strict";
 *     …the modules, then __peerward.export(namespace)…
 *     })
 *     …a last line that holds the source map as a data URL…
 *
 * Evaluated as a script, it gives a function that runs the module's top level. A script's bundle has
 * `script` at the end of its first line and no map: its text stands unchanged from the third line on.
 *
 * Version 2 is for a bundle that uses `__peerward.require`, or has CommonJS files that must not be strict:
 *
 *     // peerward bundle 2
 *     (function (__peerward) { return (async function () { "use strict";
 *     …the modules, then __peerward.export(namespace)…
 *     })();
 *     …a function for each such file…
 *     })
 *     …the source map…
 * @module
 */
import type { ScriptHelpers } from './script-helpers.js';

export const FIRST_BUNDLE_VERSION = 1;
export const BUNDLE_VERSION = 2;

/** A bundle's first line is this, a space and its version. */
export const BUNDLE_MARK = '// peerward bundle';

export const SOURCE_MAP_MARK = '//# sourceMappingURL=data:application/json;base64,';

/** The file name under which both engines evaluate a bundle, and so the one in its stack frames. */
export const BUNDLE_FILE_NAME = 'peer.js';

/** The same for a component's tests. */
export const TESTS_FILE_NAME = 'tests.js';

/** An export of a component's tests is a test if its name starts so. */
export const TEST_PREFIX = 'test_';

/** The one operation of a script's bundle. */
export const SCRIPT_OPERATION = 'run';

/** What a bundle's function is given. */
export interface BundleLink {
  export(namespace: Record<string, unknown>): void;
  /** What `peerward/peer` exports. It stays outside the bundle, so that no digest depends on it. */
  contract: unknown;
  /** Gives one of the modules in `NODE_MODULES`. `specifier` starts with `node:`. */
  require(specifier: string): unknown;
  /** For a script that a model wrote. Without `guardsAllPromises`, only its tools' promises refuse to be read. */
  script(input: unknown, host: object, guardsAllPromises: boolean): ScriptHelpers;
  /** For a bundle of tests: what the component exports. */
  component?: Record<string, unknown>;
}

export type BundleMain = (link: BundleLink) => Promise<void>;

/** Splits a bundle into what an engine evaluates and its source map, still in base64. */
export function splitBundle(bundle: string): { code: string; encodedMap: string | undefined } {
  const lastLine = bundle.trimEnd().lastIndexOf('\n') + 1;
  if (!bundle.startsWith(SOURCE_MAP_MARK, lastLine)) return { code: bundle, encodedMap: undefined };
  return { code: bundle.slice(0, lastLine), encodedMap: bundle.slice(lastLine + SOURCE_MAP_MARK.length) };
}
