/**
 * Writes the header and wrapper around a bundle's code, and reads its version.
 * @module
 */
import {
  BUNDLE_MARK,
  BUNDLE_VERSION,
  FIRST_BUNDLE_VERSION,
  SCRIPT_OPERATION,
  SOURCE_MAP_MARK,
} from '../../shared/bundle-format.js';

/** The name under which a bundle's code sees its `BundleLink`. */
export const LINK_NAME = '__peerward';

/** How many lines come before the code, in the bundle of a module or of a script. */
export const OPENING_LINES = 2;

/** How many lines come between the modules' code and the functions of CommonJS files. */
export const LINES_BEFORE_FUNCTIONS = 1;

/** The file name of a script in stacks and errors. */
export const SCRIPT_FILE_NAME = 'script';

/** In a source map, the prefix of every file that is not the author's own. */
export const PACKAGE_PREFIX = 'node_modules/';

const HEADER = `${BUNDLE_MARK} ${FIRST_BUNDLE_VERSION}`;
const HEADER_SHAPE = new RegExp(`^\\s*${BUNDLE_MARK} (\\d{1,9})(?!\\S)`);
const MAIN_OPENING = `(async function (${LINK_NAME}) { "use strict";`;
const SLOPPY_OPENING = `(function (${LINK_NAME}) { return (async function () { "use strict";`;
const SCRIPT_OPENING = `${HEADER} script\n${MAIN_OPENING} ${LINK_NAME}.export({ async ${SCRIPT_OPERATION}(input, host) {\n`;
const SCRIPT_CLOSING = '\n} }); })\n';

/** The format version that a text's first line declares, or `undefined` if it is not a bundle. */
export function versionOf(text: string): number | undefined {
  const digits = HEADER_SHAPE.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** `code` and `functions` end with a line break. The bundle has the lowest version that can hold them. */
export function moduleBundle(code: string, functions: string, map: object): string {
  const needsVersion2 = functions !== '' || code.includes(`${LINK_NAME}.require(`);
  const body = needsVersion2
    ? `${BUNDLE_MARK} ${BUNDLE_VERSION}\n${SLOPPY_OPENING}\n${code}})();\n${functions}`
    : `${HEADER}\n${MAIN_OPENING}\n${code}`;
  const encodedMap = Buffer.from(JSON.stringify(map)).toString('base64');
  return `${body}})\n${SOURCE_MAP_MARK}${encodedMap}\n`;
}

/** `plain` is JavaScript that needs no build. The others need one, in that language. */
export type ScriptKind = 'plain' | 'js' | 'ts';

/** For a script that has been parsed, so that its kind need not be guessed. The mark adds no line. */
export function markScript(kind: ScriptKind, script: string): string {
  return `/*peerward:${kind}*/${script}`;
}

export function scriptKindOf(script: string): ScriptKind | undefined {
  return /^\/\*peerward:(plain|js|ts)\*\//.exec(script)?.[1] as ScriptKind | undefined;
}

export function scriptBundle(script: string): string {
  return SCRIPT_OPENING + script + SCRIPT_CLOSING;
}

/** The script in a bundle of the script form. */
export function scriptIn(bundle: string): string | undefined {
  if (!bundle.startsWith(SCRIPT_OPENING)) return undefined;
  return bundle.slice(SCRIPT_OPENING.length, -SCRIPT_CLOSING.length);
}
