/**
 * Gives errors a stack with the peer's own frames and no others. Node asks this realm's `Error.prepareStackTrace`
 * about an error of any context that has none of its own.
 * @module
 */
import { BUNDLE_FILE_NAME } from '../../shared/bundle-format.js';

/** Of an error in this realm, which `RejectFunctions` makes below several of the harness's frames. */
const MAX_FRAMES = 32;

function describe(site: NodeJS.CallSite): string {
  const position = `${BUNDLE_FILE_NAME}:${site.getLineNumber() ?? 1}:${site.getColumnNumber() ?? 1}`;
  const name = site.getFunctionName();
  const prefix = site.isAsync() ? 'async ' : site.isConstructor() && name ? 'new ' : '';
  return `\n    at ${prefix}${name ? `${name} (${position})` : position}`;
}

function headingOf(error: Error): string {
  try {
    return Error.prototype.toString.call(error);
  } catch {
    return 'Error';
  }
}

export function showPeerFrames(): void {
  Error.stackTraceLimit = MAX_FRAMES;
  Error.prepareStackTrace = (error, sites) => {
    let stack = headingOf(error);
    // The list belongs to the peer's context, so its methods and its iterator may be the peer's own.
    for (let index = 0; index < sites.length; index++) {
      const site = sites[index] as NodeJS.CallSite;
      if (site.getFileName() === BUNDLE_FILE_NAME) stack += describe(site);
    }
    return stack;
  };
}
