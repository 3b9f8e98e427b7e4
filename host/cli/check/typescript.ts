/**
 * Finds and loads the TypeScript of the project in which the command is run.
 * @module
 */
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type ts from 'typescript';
import { messageOf, PeerwardError } from '../../../shared/errors.js';

export type TypeScript = typeof ts;

/** The declarations give typed arrays a type argument, which came with 5.7. */
const OLDEST = { major: 5, minor: 7 };

/** TypeScript 7 is a native program, without the API of earlier versions. */
const NEWEST_MAJOR = 6;

function ifInstalled(load: () => unknown): TypeScript | undefined {
  try {
    return load() as TypeScript;
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    const message = `cannot load the project's TypeScript; install it again: ${messageOf(cause)}`;
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
}

function problemWith({ version }: TypeScript): string | undefined {
  const [major = 0, minor = 0] = String(version).split('.').map(Number);
  if (major > NEWEST_MAJOR) {
    return `check cannot use TypeScript ${version}, which lacks the compiler API of 5 and 6; add TypeScript 6 beside it with "npm install --save-dev @typescript/typescript6"`;
  }
  if (major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor)) return undefined;
  return `check needs TypeScript ${OLDEST.major}.${OLDEST.minor} or later, and the project has ${version}; run "npm install --save-dev typescript@6"`;
}

/**
 * Searches from the working directory, and never from the peer's folder. The package runs outside the sandbox, so
 * the author of a peer must not be able to supply it.
 */
export function loadTypeScript(): TypeScript {
  const loadPackage = createRequire(resolve('package.json'));
  const own = ifInstalled(() => loadPackage('typescript'));
  if (own && !problemWith(own)) return own;
  const beside = ifInstalled(() => loadPackage('@typescript/typescript6'));
  if (beside) return beside;
  const missing =
    'check needs TypeScript, which is not installed in or above the working directory; run "npm install --save-dev typescript@6"';
  throw new PeerwardError('ERR_OPTIONS', (own && problemWith(own)) ?? missing);
}
