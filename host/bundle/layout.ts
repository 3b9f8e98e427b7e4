/**
 * Writes the header and wrapper around a bundle's code, and reads its version.
 * @module
 */
import {
  BUNDLE_MARK,
  BUNDLE_VERSION,
  SCRIPT_OPERATION,
  SOURCE_MAP_MARK,
} from '../../shared/bundle-format.js';

/** The name under which a bundle's code sees its `BundleLink`. */
export const LINK_NAME = '__peerward';

/** How many lines come before the code, in the bundle of a module or of a script. */
export const OPENING_LINES = 2;

/** The file name of a script in stacks and errors. */
export const SCRIPT_FILE_NAME = 'script';

/** In a source map, the prefix of every file that is not the author's own. */
export const PACKAGE_PREFIX = 'node_modules/';

const HEADER = `${BUNDLE_MARK} ${BUNDLE_VERSION}`;
const HEADER_SHAPE = new RegExp(`^\\s*${BUNDLE_MARK} (\\d{1,9})(?!\\S)`);
const MAIN_OPENING = `(async function (${LINK_NAME}) { "use strict";`;
const SCRIPT_OPENING = `${HEADER} script\n${MAIN_OPENING} ${LINK_NAME}.export({ async ${SCRIPT_OPERATION}(input, host) {\n`;
const SCRIPT_CLOSING = '\n} }); })\n';

/** The format version that a text's first line declares, or `undefined` if it is not a bundle. */
export function versionOf(text: string): number | undefined {
  const digits = HEADER_SHAPE.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** `code` ends with a line break. */
export function moduleBundle(code: string, map: object): string {
  const encodedMap = Buffer.from(JSON.stringify(map)).toString('base64');
  return `${HEADER}\n${MAIN_OPENING}\n${code}})\n${SOURCE_MAP_MARK}${encodedMap}\n`;
}

export function scriptBundle(script: string): string {
  return SCRIPT_OPENING + script + SCRIPT_CLOSING;
}

/** The script in a bundle of the script form. */
export function scriptIn(bundle: string): string | undefined {
  if (!bundle.startsWith(SCRIPT_OPENING)) return undefined;
  return bundle.slice(SCRIPT_OPENING.length, -SCRIPT_CLOSING.length);
}
