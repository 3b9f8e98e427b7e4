/**
 * Why a thread, a process or a module of peerward's own cannot start, and what to do about it.
 * @module
 */
import { randomFill } from 'node:crypto';
import { closeSync, existsSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { messageOf, PeerwardError } from '../../shared/errors.js';

/** Node also reports these inside other errors, such as `ERR_WORKER_INIT_FAILED`, so they are sought in the message. */
const NO_DESCRIPTORS = /\bE[MN]FILE\b/;
const NO_PROCESSES = /\b(?:EAGAIN|ENOMEM)\b/;

/** The reason for a process that started, and then could not get its threads. */
export const NO_THREAD = 'no thread could be started (EAGAIN)';

/** How Node, Go, the C library and the dynamic linker word each shortage on standard error. */
const SHORTAGE_WORDINGS: [wording: RegExp, reason: string][] = [
  [/\b(?:uv_thread|pthread)_create|failed to create new OS thread/, NO_THREAD],
  [/Too many open files|shared object file: Error 2[34]\b/i, 'too many files are open (EMFILE)'],
  [/Resource temporarily unavailable/i, 'a resource is unavailable (EAGAIN)'],
  [/Cannot allocate memory/i, 'memory could not be allocated (ENOMEM)'],
];

const PLUG_N_PLAY_ADVICE =
  'peerward\'s workers cannot run under Yarn Plug\'n\'Play; set "nodeLinker: node-modules" in .yarnrc.yml and run "yarn install"';

const INLINED_ADVICE =
  "the application's bundler has inlined peerward, which then cannot find its files; mark peerward as external, in Next.js with serverExternalPackages";

const MISSING_ADVICE = "reinstall peerward, or copy that into the application's deployment";

/** How the file system, the module loaders and esbuild name what they cannot find. */
const MISSING_WORDINGS = [
  /\bENOENT\b.*?\bopen '(.+)'/,
  /(?:Cannot find (?:module|package)|Could not find package|Module not found) ['"](.+?)['"](?![\w/\\])/,
  /The package "(.+?)" could not be found/,
];

/** Whether the system has run out of something, so that the same step may work a moment later. */
export function isShortage(error: unknown): boolean {
  const message = messageOf(error);
  return NO_DESCRIPTORS.test(message) || NO_PROCESSES.test(message);
}

/** The shortage that a process died of, if its standard error tells of one. `isShortage` accepts the result. */
export function shortageIn(stderr: string): string | undefined {
  const known = SHORTAGE_WORDINGS.find(([wording]) => wording.test(stderr));
  return known?.[1] ?? stderr.split('\n').find(isShortage);
}

/**
 * libuv starts its threads at their first task, such as reading a file, and aborts the application if it cannot.
 * `require` gives it no task, so this one makes sure that the threads exist before any shortage.
 */
export function startLibuvThreads(): void {
  randomFill(new Uint8Array(1), () => undefined);
}

/** Workers start without the application's loaders, so they find packages only in `node_modules` folders. */
function needsPlugAndPlay(): boolean {
  // A CommonJS bundle of the application has no `import.meta.url`.
  if (process.versions.pnp === undefined || !import.meta.url) return false;
  const folders = createRequire(import.meta.url).resolve.paths('quickjs-wasi') ?? [];
  return !folders.some((folder) => existsSync(join(folder, 'quickjs-wasi')));
}

/**
 * Whether this code has been copied into an application's bundle, away from the files that ship beside it.
 * This function also leads file tracers to the list that `scripts/traced-files.ts` writes, so its names must stay
 * literal. `@vercel/nft` follows the URL, and Turbopack follows `require.resolve`.
 */
function isInlined(): boolean {
  try {
    const require = createRequire(import.meta.url);
    const list = new URL('./traced-files.js', import.meta.url);
    // Some bundlers rewrite both, to a copy of the file and to a module's id.
    return !existsSync(list) || !existsSync(require.resolve('./traced-files.js'));
  } catch {
    // A CommonJS bundle of the application has no `import.meta.url`, and no other has the list beside it.
    return true;
  }
}

/** The file or package whose absence `error` tells of. A path starts at its package, since a long message is cut. */
export function missingIn(error: unknown): string | undefined {
  const message = messageOf(error);
  const name = MISSING_WORDINGS.map((wording) => wording.exec(message)?.[1]).find(Boolean);
  return name?.replaceAll('\\', '/').replace(/^.*\/node_modules\//, '');
}

/**
 * Throws unless `file` can be read and that many file descriptors are free. It is cheap, and Node remembers
 * nothing of its failure, as it does of a module or a `package.json` that it could not read.
 */
export function checkCanLoad(file: URL, descriptors = 1): void {
  const opened: number[] = [];
  try {
    while (opened.length < descriptors) opened.push(openSync(file, 'r'));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

/** Throws if a thread or process that runs `file` is certain to fail. */
export function checkCanStart(file: URL, descriptors = 1): void {
  if (needsPlugAndPlay()) throw new Error(PLUG_N_PLAY_ADVICE);
  checkCanLoad(file, descriptors);
}

/** What to do about `error`. `otherwise` is for a cause that is not known here. */
function adviceFor(error: unknown, otherwise: string): string {
  const message = messageOf(error);
  if (NO_DESCRIPTORS.test(message))
    return 'no file descriptor is free; try again, or raise the limit with "ulimit -n"';
  if (NO_PROCESSES.test(message))
    return 'the system has run out of processes or memory; try again, or raise "ulimit -u"';
  if (message.includes('Access to this API has been restricted'))
    return 'node --permission needs --allow-worker, --allow-child-process and --allow-fs-read';
  if (isInlined()) return INLINED_ADVICE;
  const missing = missingIn(error);
  return missing === undefined ? otherwise : `${missing} is missing; ${MISSING_ADVICE}`;
}

/** Completes a sentence such as "the thread could not start". The advice is first, since a long message is cut. */
export function explainStartFailure(error: unknown, advice = 'reinstall peerward'): string {
  if (!isShortage(error) && needsPlugAndPlay()) return `(${PLUG_N_PLAY_ADVICE})`;
  return `(${adviceFor(error, advice)}): ${messageOf(error)}`;
}

/** The URL of a file that ships beside peerward's code. Throws, with advice, if it cannot be read. */
export function shippedFile(name: string): URL {
  try {
    const file = new URL(name, import.meta.url);
    checkCanLoad(file);
    return file;
  } catch (cause) {
    const message = `peerward's ${name} could not be read ${explainStartFailure(cause)}`;
    throw new PeerwardError('ERR_LOAD', message, { cause });
  }
}
