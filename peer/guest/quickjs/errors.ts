/**
 * Gives QuickJS's errors V8's `stack`, and V8's wording for the engine's own messages.
 *
 * The engine calls a hook with each new error's frames. As in V8, they are turned into text when `stack` is first
 * read, so that is when the name, the message and `Error.prepareStackTrace` count.
 * @module
 */
import { BUNDLE_FILE_NAME } from '../../../shared/bundle-format.js';
import type { ModuleScope } from '../lazy-modules/scope.js';
import { describeSite, type EngineSite } from './engine-site.js';
import type { LanguageNatives } from './language-natives.js';
import { replaceMethod } from './replace-method.js';

/** The file name under which the harness and the lazy modules are compiled. */
const OWN_FILE_NAME = 'peerward';

/** The engine records this many frames past the limit, since those of constructors and of the harness are dropped. */
const SPARE_FRAMES = 4;

// Taken now, because a peer may replace them later.
const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor } = Reflect;
const { hasOwn } = Object;
const NativeError = Error;
const NativeDomException = DOMException;
const isError = Reflect.get(Error, 'isError') as (value: unknown) => value is Error;
const captureStackTrace = Reflect.get(Error, 'captureStackTrace');
const errorText = Reflect.get(Error.prototype, 'toString') as (this: object) => string;

function setterOf(name: string): (value: unknown) => void {
  return (getOwnPropertyDescriptor(Error, name)?.set as (value: unknown) => void).bind(Error);
}

/** A built-in is shown only if the peer called it. */
function isShown(site: EngineSite, caller: EngineSite | undefined): boolean {
  return (site.isNative() ? caller : site)?.getFileName() !== OWN_FILE_NAME;
}

/** V8 starts a stack below the constructors that made the error. */
function countConstructors(error: object, sites: EngineSite[]): number {
  let count = 0;
  for (let site = sites[0]; site; site = sites[++count]) {
    const maker = site.getFunction() as { prototype?: object } | undefined;
    const mayHaveMadeIt = site.isConstructor() || (count === 0 && site.isNative());
    if (!mayHaveMadeIt || !Object.prototype.isPrototypeOf.call(maker?.prototype ?? {}, error)) break;
  }
  return count;
}

export function patchErrors({ rewordError }: LanguageNatives, { load }: ModuleScope): void {
  const setEngineLimit = setterOf('stackTraceLimit');
  let limit: unknown;
  let capturedSites: EngineSite[] | undefined;
  let isCapturing = false;
  let isPreparing = false;

  function format(error: object, sites: EngineSite[], maxFrames: number): unknown {
    const prepare: unknown = Reflect.get(NativeError, 'prepareStackTrace');
    if (typeof prepare === 'function' && !isPreparing) {
      const toCallSites = load('call-sites').toCallSites as (sites: EngineSite[]) => unknown;
      isPreparing = true;
      try {
        return apply(prepare, NativeError, [error, toCallSites(sites.slice(0, maxFrames))]);
      } finally {
        isPreparing = false;
      }
    }
    let text = errorText.call(error);
    for (let index = 0, shown = 0; index < sites.length && shown + 1 <= maxFrames; index++) {
      if (!isShown(sites[index] as EngineSite, sites[index + 1])) continue;
      text += `\n    at ${describeSite(sites[index] as EngineSite)}`;
      shown++;
    }
    return text;
  }

  function defineStack(error: object, found: EngineSite[], isNew: boolean): boolean {
    const maxFrames = limit;
    let sites = typeof maxFrames === 'number' ? found : undefined;
    let stack: unknown;
    return defineProperty(error, 'stack', {
      configurable: true,
      enumerable: false,
      get() {
        if (sites) {
          stack = format(
            error,
            isNew ? sites.slice(countConstructors(error, sites)) : sites,
            maxFrames as number,
          );
          sites = undefined;
        }
        return stack;
      },
      set(this: object, value: unknown) {
        if (this !== error) {
          defineProperty(this, 'stack', { value, writable: true, enumerable: true, configurable: true });
        } else {
          sites = undefined;
          stack = value;
        }
      },
    });
  }

  function reword(error: Error, sites: EngineSite[]): void {
    const top = sites[0];
    const builtIn = top?.isNative() ? (top.getFunctionName() ?? '') : '';
    // The binary is patched to keep the constructor's frame, which only an error that the peer made has.
    if (builtIn.endsWith('Error')) return;
    // The worker makes an error without a message to see where a timeout fell, and has little time left for that.
    if (builtIn === '' && error.message === '') return;
    const site = builtIn ? sites.find((below) => !below.isNative() && isShown(below, undefined)) : top;
    const line = site?.getFileName() === BUNDLE_FILE_NAME ? site.getLineNumber() : 0;
    const message = rewordError(error.message, line ?? 0, site?.getColumnNumber() ?? 0, builtIn);
    if (message !== undefined)
      defineProperty(error, 'message', { value: message, writable: true, configurable: true });
  }

  // The engine also calls this when any other value is thrown.
  setterOf('prepareStackTrace')((thrown: unknown, sites: EngineSite[]) => {
    if (isCapturing) {
      capturedSites = sites;
    } else if ((isError(thrown) || thrown instanceof NativeDomException) && !hasOwn(thrown, 'stack')) {
      defineStack(thrown, sites, true);
      if (isError(thrown)) reword(thrown, sites);
    }
  });

  replaceMethod(Error, 'captureStackTrace', function capture(target: object, below?: unknown) {
    capturedSites = [];
    isCapturing = true;
    try {
      captureStackTrace({}, typeof below === 'function' ? below : capture);
    } finally {
      isCapturing = false;
    }
    if (!defineStack(target, capturedSites, false)) {
      throw new TypeError('Cannot define property stack, object is not extensible');
    }
  });

  deleteProperty(Error.prototype, 'stack');
  defineProperty(Error, 'prepareStackTrace', { value: undefined, writable: true });
  defineProperty(Error, 'stackTraceLimit', {
    enumerable: true,
    get: () => limit,
    set(value: unknown) {
      limit = value;
      setEngineLimit((typeof value === 'number' && value > 0 ? value : 0) + SPARE_FRAMES);
    },
  });
  Error.stackTraceLimit = 10;
}
