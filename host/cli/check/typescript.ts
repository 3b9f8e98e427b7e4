/**
 * Finds and loads the TypeScript of a peer's project.
 * @module
 */
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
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

/** Looks where an import in the file at `entry` would. */
export function loadTypeScript(entry: string): TypeScript {
  const loadPackage = createRequire(entry);
  const own = ifInstalled(() => loadPackage('typescript'));
  if (own && !problemWith(own)) return own;
  const beside = ifInstalled(() => loadPackage('@typescript/typescript6'));
  if (beside) return beside;
  const missing = `check needs TypeScript, which is not installed in or above ${dirname(entry)}; run "npm install --save-dev typescript@6" in the peer's project`;
  throw new PeerwardError('ERR_OPTIONS', (own && problemWith(own)) ?? missing);
}
