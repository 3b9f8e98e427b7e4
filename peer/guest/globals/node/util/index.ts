/**
 * `node:util`. The inspector, the type tests and deep equality are lazy modules of their own, since most packages
 * want only `inherits` or `promisify`.
 * @module
 */
import type { ParseArgsConfig } from 'util';
import type { Install } from '../../../lazy-modules/scope.js';
import { checkObject, checkSignal, unavailable, type AnyFunction } from '../errors.js';
import { fromGlobals, withLazyMembers } from '../lazy-members.js';
import { getCallSites } from './call-sites.js';
import type { IsDeepEqual } from './deep-equal.js';
import { callbackify, deprecate, inherits, promisify } from './functions.js';
import { stripVTControlCharacters, STYLES, styleText } from './terminal.js';

const LEFT_OUT = [
  ...['MIMEType', 'MIMEParams', 'diff', 'parseEnv', 'setTraceSigInt'],
  ...['getSystemErrorMap', 'getSystemErrorName', 'getSystemErrorMessage', 'convertProcessSignalToExitCode'],
  ...['transferableAbortSignal', 'transferableAbortController'],
];

/** Node 23 removed all of these but `isArray`. Packages that were written for an earlier one still call them. */
const TYPE_TESTS: Record<string, (value: unknown) => boolean> = {
  isArray: Array.isArray,
  isBoolean: (value) => typeof value === 'boolean',
  isBuffer: (value) => value instanceof Uint8Array && Buffer.isBuffer(value),
  isDate: (value) => value instanceof Date,
  isError: (value) => value instanceof Error,
  isFunction: (value) => typeof value === 'function',
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isNumber: (value) => typeof value === 'number',
  isObject: (value) => typeof value === 'object' && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: (value) => value instanceof RegExp,
  isString: (value) => typeof value === 'string',
  isSymbol: (value) => typeof value === 'symbol',
  isUndefined: (value) => value === undefined,
};

interface ParsedArgs {
  values: object;
  tokens?: Record<string, unknown>[];
}

/** Node reads `NODE_DEBUG` when it starts, and a peer starts with an empty environment. */
function debuglog(_section: string, onFirstUse?: AnyFunction): AnyFunction {
  const ignore = Object.assign(() => undefined, { enabled: false });
  function log(): void {
    const callback = onFirstUse;
    onFirstUse = undefined;
    callback?.(ignore);
  }
  return Object.assign(log, { enabled: false });
}

async function aborted(signal: AbortSignal): Promise<unknown> {
  checkSignal(signal ?? null, 'signal');
  if (signal.aborted) return undefined;
  return new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
}

export const install: Install = ({ load, callWorker }) => {
  const peerProcess = (): NodeJS.Process => load('process').process as NodeJS.Process;
  const formatter = (name: string): AnyFunction => load('format')[name] as AnyFunction;

  function inspect(...inputs: unknown[]): unknown {
    return formatter('inspect')(...inputs);
  }
  Object.assign(inspect, { custom: Symbol.for('nodejs.util.inspect.custom'), colors: STYLES });
  Object.defineProperty(inspect, 'styles', { get: unavailable('util.inspect', ['styles']).styles });
  Object.defineProperty(inspect, 'defaultOptions', {
    get: (): unknown => Reflect.get(formatter('inspect'), 'defaultOptions'),
    set: (options) => void Reflect.set(formatter('inspect'), 'defaultOptions', options),
  });

  function formatWithOptions(options: unknown, ...values: unknown[]): unknown {
    checkObject(options, 'inspectOptions');
    return formatter('formatWithOptions')(options, values);
  }

  function parseArgs(config: ParseArgsConfig = {}): ParsedArgs {
    const { args = peerProcess().argv.slice(2) } = config;
    const parsed = callWorker('util.parseArgs', { ...config, args }) as ParsedArgs;
    // Neither a missing prototype nor `undefined` crosses from the worker.
    Object.setPrototypeOf(parsed.values, null);
    for (const token of parsed.tokens ?? []) {
      if (token.kind === 'option')
        Object.assign(token, { value: token.value, inlineValue: token.inlineValue });
    }
    return parsed;
  }

  const util = {
    ...TYPE_TESTS,
    ...unavailable('util', LEFT_OUT),
    _extend: (target: object, source: unknown) =>
      Object.assign(target, typeof source === 'object' ? source : null),
    aborted,
    callbackify: (original: AnyFunction) => callbackify(original, peerProcess),
    debug: debuglog,
    debuglog,
    deprecate: (original: AnyFunction, message: string, code?: string) =>
      deprecate(original, message, code, peerProcess),
    format: (...values: unknown[]) => formatter('format')(values),
    formatWithOptions,
    getCallSites,
    inherits,
    inspect,
    isDeepStrictEqual: (left: unknown, right: unknown) =>
      (load('deep-equal').isDeepEqual as IsDeepEqual)(left, right, true),
    parseArgs,
    promisify,
    stripVTControlCharacters,
    styleText,
    toUSVString: (text: unknown) => String(text).toWellFormed(),
  };
  const lazy = {
    ...fromGlobals('TextDecoder', 'TextEncoder'),
    types: () => load('util-types')['node:util/types'],
  };
  return { 'node:util': withLazyMembers(util, lazy) };
};
