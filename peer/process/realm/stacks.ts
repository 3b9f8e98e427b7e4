/**
 * Gives errors a stack with the peer's own frames and no others. `ses` would leave it empty.
 * @module
 */
import { BUNDLE_FILE_NAME } from '../../../shared/bundle-format.js';

/** Counts the worker's frames too, which are left out afterwards. */
const MAX_FRAMES = 32;

type FindColumn = (line: number, column: number) => number;

function describe(site: NodeJS.CallSite, findColumn: FindColumn): string {
  const line = site.getLineNumber() ?? 1;
  const position = `${BUNDLE_FILE_NAME}:${line}:${findColumn(line, site.getColumnNumber() ?? 1)}`;
  const name = site.getFunctionName();
  const prefix = site.isAsync() ? 'async ' : site.isConstructor() && name ? 'new ' : '';
  // V8 calls a nameless function `eval` if it was compiled by one.
  return `\n    at ${prefix}${name && name !== 'eval' ? `${name} (${position})` : position}`;
}

function headingOf(error: Error): string {
  try {
    return Error.prototype.toString.call(error);
  } catch {
    return 'Error';
  }
}

/** `NativeError` is the constructor that V8 consults, which `ses` keeps from the peer. */
export function showPeerFrames(NativeError: ErrorConstructor, findColumn: FindColumn): void {
  NativeError.stackTraceLimit = MAX_FRAMES;
  NativeError.prepareStackTrace = (error, sites) => {
    const own = sites.filter((site) => site.getScriptNameOrSourceURL() === BUNDLE_FILE_NAME);
    return headingOf(error) + own.map((site) => describe(site, findColumn)).join('');
  };
  Object.defineProperty(Error.prototype.constructor, 'captureStackTrace', {
    value: NativeError.captureStackTrace.bind(undefined),
  });
}
