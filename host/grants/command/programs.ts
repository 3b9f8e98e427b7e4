/**
 * Finds a listed program, and the files that it cannot start without.
 * @module
 */
import { closeSync, lstatSync, openSync, readlinkSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { findProgram, isExecutable } from '../../support/files/find-program.js';

export interface Program {
  /** It is started by this path, as some programs act on the name that they were called by. */
  path: string;
  /** The links that lead from `path` to `file`, in order. */
  links: string[];
  file: string;
  /** The file, or the npm package that it is part of. */
  installation: string;
  interpreter: Program | undefined;
}

/** Linux reads this much of a `#!` line, and follows this many of them. */
const SHEBANG_BYTES = 256;
const MAX_INTERPRETERS = 4;

const NPM_PACKAGE = /^.*\/node_modules\/(?:@[^/]+\/)?[^/.][^/]*(?=\/)/;

function firstLine(file: string): string {
  const start = Buffer.alloc(SHEBANG_BYTES);
  let descriptor: number;
  try {
    descriptor = openSync(file, 'r');
  } catch {
    // Only a binary can run without being readable.
    return '';
  }
  try {
    return start.toString('utf8', 0, readSync(descriptor, start)).split('\n')[0] ?? '';
  } finally {
    closeSync(descriptor);
  }
}

function interpreterOf(path: string): string | undefined {
  const line = firstLine(path);
  if (!line.startsWith('#!')) return undefined;
  const [program = '', ...words] = line.slice(2).trim().split(/\s+/);
  if (basename(program) !== 'env') return program;
  const name = words.find((word) => !word.startsWith('-') && !word.includes('='));
  if (name === undefined) return undefined;
  // An npm belongs with the node beside it.
  const sibling = join(dirname(path), name);
  return isExecutable(sibling) ? sibling : name;
}

function linksFrom(path: string): string[] {
  if (!lstatSync(path).isSymbolicLink()) return [path];
  return [path, ...linksFrom(resolve(realpathSync(dirname(path)), readlinkSync(path)))];
}

export function locate(command: string, depth = 0): Program | undefined {
  const found = command.includes('/') ? resolve(command) : findProgram(command);
  if (found === undefined || !isExecutable(found)) return undefined;
  // A `#!` line names its interpreter by a fixed path, which has to stay as it is written.
  const path = depth === 0 ? join(realpathSync(dirname(found)), basename(found)) : found;
  const file = realpathSync(path);
  const interpreter = depth < MAX_INTERPRETERS ? interpreterOf(path) : undefined;
  return {
    path,
    links: linksFrom(path).filter((link) => link !== file),
    file,
    installation: NPM_PACKAGE.exec(file)?.[0] ?? file,
    interpreter: interpreter ? locate(interpreter, depth + 1) : undefined,
  };
}

export function withInterpreters(program: Program): Program[] {
  return program.interpreter ? [program, ...withInterpreters(program.interpreter)] : [program];
}

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];

/** The system's folders come last, so that a program finds the listed `node` before the system's. */
export function searchPath(programs: readonly Program[]): string {
  const own = programs.map(({ path }) => dirname(path)).filter((folder) => !SYSTEM_PATH.includes(folder));
  return [...new Set(own), ...SYSTEM_PATH].join(':');
}
