/**
 * The guest's side of bridged functions, which the worker computes outside the sandbox.
 * @module
 */
import type { Base64 } from '../../../shared/values/format.js';
import { ERROR_MARK, readLine, writeLine, type BridgedError } from './bridged-values.js';
import type { ModuleScope } from './scope.js';

/** The worker's function. It takes the arguments' lines, gives the answer's, and never throws. */
export type CallBridged = (name: string, lines: string) => string;

// Taken now, because a peer may replace them later.
const { parse } = JSON;
const ERROR_CLASSES: Partial<Record<string, ErrorConstructor>> = {
  TypeError,
  RangeError,
  SyntaxError,
  URIError,
};
const NativeError = Error;

function rebuild({ name, message, isDomException, ...fields }: BridgedError): Error {
  if (isDomException) return new DOMException(message, name);
  return Object.assign(new (ERROR_CLASSES[name] ?? NativeError)(message), fields);
}

export function createCallWorker(callBridged: CallBridged, base64: Base64): ModuleScope['callWorker'] {
  return (name, ...inputs) => {
    let lines = '';
    for (let index = 0; index < inputs.length; index++) lines += `${writeLine(inputs[index], base64)}\n`;
    const answer = callBridged(name, lines);
    if (answer[0] === ERROR_MARK) throw rebuild(parse(answer.slice(1)) as BridgedError);
    return readLine(answer, base64);
  };
}
