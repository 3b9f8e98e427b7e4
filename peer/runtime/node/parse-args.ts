/**
 * The worker's side of a peer's `util.parseArgs`.
 * @module
 */
import { parseArgs, type ParseArgsConfig } from 'node:util';
import type { BridgedFunction } from '../lazy-modules/definition.js';

/** Node searches all the options for each short flag, and moves the remaining arguments for each one that it takes. */
const MAX_ARGUMENTS = 1000;
const MAX_OPTIONS = 200;

/** A group such as `-abc` counts as one argument for each of its letters. */
function countOf(argument: unknown): number {
  if (typeof argument !== 'string') throw new TypeError('util.parseArgs takes strings as its args');
  return /^-[^-]/.test(argument) ? argument.length - 1 : 1;
}

export const parsePeerArgs: BridgedFunction = (_run, given) => {
  const config = Object(given) as ParseArgsConfig;
  // Without `args`, Node would read the application's own.
  if (!Array.isArray(config.args)) throw new TypeError('util.parseArgs takes a list as its args');
  const count = config.args.reduce((sum: number, argument) => sum + countOf(argument), 0);
  if (count > MAX_ARGUMENTS || Object.keys(Object(config.options) as object).length > MAX_OPTIONS) {
    throw new RangeError(
      `util.parseArgs takes at most ${MAX_ARGUMENTS} arguments and ${MAX_OPTIONS} options in a peer`,
    );
  }
  return parseArgs(config);
};
