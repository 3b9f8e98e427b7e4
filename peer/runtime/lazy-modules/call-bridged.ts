/**
 * The worker's side of bridged functions. The peer chooses the name and the text, so both are checked before use.
 * @module
 */
import { messageOf } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import {
  BYTES_MARK,
  ERROR_MARK,
  readLine,
  writeLine,
  type BridgedError,
} from '../../guest/lazy-modules/bridged-values.js';
import type { BridgedFunction, BridgedRun } from './definition.js';
import { LAZY_MODULES } from './index.js';

const MAX_INPUTS = 16;

/** Of all the arguments together: 16 MiB of bytes as base64, and a little more. */
const MAX_TEXT_LENGTH = 22 * BYTES_PER_MB;

/** Of an argument that is an object or a list. Parsing those takes far more time and memory than a string does. */
const MAX_STRUCTURE_LENGTH = 256 * 1024;

/** An error's message may quote the arguments. */
const MAX_MESSAGE_LENGTH = 2000;

const BRIDGED = new Map<string, BridgedFunction>();
for (const [moduleName, { bridged = {} }] of Object.entries(LAZY_MODULES)) {
  for (const [name, compute] of Object.entries(bridged)) BRIDGED.set(`${moduleName}.${name}`, compute);
}

function readInputs(name: string, text: string): unknown[] {
  if (text.length > MAX_TEXT_LENGTH) {
    throw new RangeError(`${name} takes at most 16 MiB at once in a peer; pass the data in smaller parts`);
  }
  const lines = text.split('\n', MAX_INPUTS).slice(0, -1);
  return lines.map((line) => {
    if (line.length > MAX_STRUCTURE_LENGTH && line[0] !== '"' && line[0] !== BYTES_MARK) {
      throw new RangeError(`${name} takes an object or a list of at most 256 KiB in a peer`);
    }
    return readLine(line, nodeBase64);
  });
}

function describeError(thrown: unknown): BridgedError {
  const { name = 'Error', code, errno } = thrown as NodeJS.ErrnoException;
  const message = messageOf(thrown).slice(0, MAX_MESSAGE_LENGTH);
  return thrown instanceof DOMException
    ? { name, message, isDomException: true }
    : { name, message, code, errno };
}

/** Takes the lines of the arguments, and gives the line of the answer or of the error. */
export function callBridged(run: BridgedRun, name: string, text: string): string {
  try {
    const compute = BRIDGED.get(name);
    if (!compute) throw new TypeError('there is no such bridged function');
    return writeLine(compute(run, ...readInputs(name, text)), nodeBase64);
  } catch (thrown) {
    return ERROR_MARK + JSON.stringify(describeError(thrown));
  }
}
