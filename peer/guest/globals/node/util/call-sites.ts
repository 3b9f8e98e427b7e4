/**
 * `util.getCallSites`, from the frames that the peer's own `Error.prepareStackTrace` would get.
 * @module
 */
import { checkType } from '../errors.js';

interface Site {
  functionName: string;
  scriptName: string;
  lineNumber: number;
  columnNumber: number;
  column: number;
}

const DEFAULT_FRAMES = 10;

function describe(site: NodeJS.CallSite): Site {
  const column = site.getColumnNumber() ?? 0;
  return {
    functionName: site.getFunctionName() ?? '',
    scriptName: site.getFileName() ?? '',
    lineNumber: site.getLineNumber() ?? 0,
    columnNumber: column,
    column,
  };
}

export function getCallSites(given: unknown = DEFAULT_FRAMES): Site[] {
  const frameCount = typeof given === 'object' ? DEFAULT_FRAMES : given;
  checkType(frameCount, 'frameCount', 'number');
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only put back.
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    const holder: { stack?: unknown } = {};
    Error.stackTraceLimit = (frameCount as number) + 1;
    Error.captureStackTrace(holder, getCallSites);
    const sites = holder.stack as NodeJS.CallSite[];
    return sites.slice(0, frameCount as number).map(describe);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
