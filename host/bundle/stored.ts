/**
 * Bundles that need no build: stored ones, and plain JavaScript scripts.
 * @module
 */
import { BUNDLE_MARK, BUNDLE_VERSION, FIRST_BUNDLE_VERSION } from '../../shared/bundle-format.js';
import { digestOf } from '../../shared/digest.js';
import { PeerwardError } from '../../shared/errors.js';
import { NODE_MODULES } from '../../shared/node-modules.js';
import { scriptBundle, scriptKindOf, versionOf } from './layout.js';
import { cleanText } from '../support/lines.js';
import { checkSize, refuseFence } from './text.js';
import type { BuiltPeer } from './types.js';

/** A `>` before arguments, a template, a comment or a line's end. That of an arrow cannot close type arguments. */
const TYPE_ARGUMENTS_END = /(?<!=)>\s*?(?:[(`\r\n\u2028\u2029]|\/[/*])/;

/** Any other `require` is left to fail as the script runs, with advice to use `import`. */
const MAY_IMPORT = new RegExp(
  `\\bimport\\b|\\brequire\\(\\s*['"](?:node:)?(?:${NODE_MODULES.join('|')})['"]`,
);

function withDigest(bundle: string): BuiltPeer {
  return { bundle, digest: digestOf(bundle), warnings: [] };
}

/** Takes a bundle as it was stored, undoing what editors and version control do to text. */
export function readBundle(text: string): BuiltPeer {
  const version = versionOf(text);
  if (version === undefined) {
    throw new PeerwardError(
      'ERR_LOAD',
      `This is not a bundle: it does not start with "${BUNDLE_MARK}" and a version. Make one with buildPeer or "peerward build", or load the text as { source }`,
    );
  }
  if (version !== BUNDLE_VERSION && version !== FIRST_BUNDLE_VERSION) {
    throw new PeerwardError(
      'ERR_LOAD',
      `This bundle has format version ${version}, and this peerward reads version ${BUNDLE_VERSION} and version ${FIRST_BUNDLE_VERSION}; upgrade peerward, or build the peer again`,
    );
  }
  checkSize(Buffer.byteLength(text), 'The bundle');
  return withDigest(`${cleanText(text).trim()}\n`);
}

/** TypeScript's `f<T>(x)` is valid JavaScript too, where it is two comparisons. */
function mayHaveTypeArguments(script: string): boolean {
  const opening = script.indexOf('<');
  return opening !== -1 && TYPE_ARGUMENTS_END.test(script.slice(opening));
}

/**
 * Makes a script's bundle without a build, and says whether the script may need one. Other TypeScript
 * is a syntax error in the engine, after which the caller builds the script.
 */
export function wrapScript(script: string): BuiltPeer & { needsBuild: boolean } {
  checkSize(Buffer.byteLength(script), 'The script');
  refuseFence(script);
  const kind = scriptKindOf(script);
  const needsBuild = kind ? kind !== 'plain' : MAY_IMPORT.test(script) || mayHaveTypeArguments(script);
  return { ...withDigest(scriptBundle(cleanText(script))), needsBuild };
}
