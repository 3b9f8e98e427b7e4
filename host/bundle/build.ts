/**
 * Turns a peer's source into a bundle. Checks the arguments here, and leaves the source to a builder process.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { digestOf } from '../../shared/digest.js';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { aPlace, aString, checkOptions, isPlace, isRecord, quote, type Rules } from '../../shared/options.js';
import { packageNames } from '../support/package-names.js';
import { setLocation } from '../support/source-location.js';
import { explainStartFailure, isShortage } from '../support/start-failure.js';
import { runJob } from './builders.js';
import { type BuildJob, type BuiltFile, describeProblem, type Problem } from './job.js';
import { versionOf } from './layout.js';
import { aTable, refuseProvided, takeFiles, takeProvided } from './memory-sources.js';
import { isInside, toPath } from '../support/paths.js';
import { readBundle } from './stored.js';
import { checkSize, refuseFence } from './text.js';
import type { BuildOptions, BuiltPeer, PeerFiles, PeerSource } from './types.js';

export const BUILD_RULES: Rules<BuildOptions> = { root: aPlace, modules: packageNames, provide: aTable };

const FILES_RULES: Rules<PeerFiles> = { files: aTable, entry: aString };

const SOURCE_RULES: Rules<{ source: string }> = {
  source: { accepts: (value) => typeof value === 'string', expected: 'a string' },
};

/** Calls `use` with a path or URL that the caller gave, and adds advice to file system errors. */
async function open<Result>(
  place: string | URL,
  subject: string,
  use: (path: string) => Promise<Result>,
): Promise<Result> {
  try {
    return await use(toPath(place));
  } catch (cause) {
    if (cause instanceof PeerwardError) throw cause;
    if (isRecord(cause) && isShortage(cause.code))
      throw new PeerwardError('ERR_LOAD', `Cannot read ${subject} ${explainStartFailure(cause)}`, {
        cause,
        fault: 'host',
      });
    const isMissing = isRecord(cause) && cause.code === 'ENOENT';
    const isRelative = typeof place === 'string' && !isAbsolute(place);
    const advice = isRelative ? '; a relative path starts at the working directory' : '; check the path';
    const reason = isMissing ? `it does not exist${advice}` : messageOf(cause);
    // The end of a long path says the most.
    const shown = String(place).replace(/^.{4,}(.{56})$/s, '…$1');
    throw new PeerwardError('ERR_OPTIONS', `Cannot use ${quote(shown)} as ${subject}: ${reason}`, { cause });
  }
}

export function findRoot(place: string | URL): Promise<string> {
  return open(place, 'root', async (path) => {
    if (!(await stat(path)).isDirectory()) throw new Error('it is not a folder');
    return realpath(path);
  });
}

export function readEntry(
  place: string | URL,
  subject = 'a peer',
): Promise<{ folder: string; path: string; text: string }> {
  return open(place, subject, async (path) => {
    const stats = await stat(path);
    if (stats.isDirectory()) throw new Error("it is a folder; name the peer's main file");
    if (!stats.isFile()) throw new Error('it is not a regular file');
    checkSize(stats.size, "The peer's file");
    return { folder: dirname(path), path: await realpath(path), text: await readFile(path, 'utf8') };
  });
}

function loadError(problems: Problem[], { provided }: BuildJob): PeerwardError {
  const location = problems[0]?.location;
  const lines = problems.map(describeProblem);
  const error = new PeerwardError('ERR_LOAD', lines[0] ?? 'The build failed', {
    cause: new Error(lines.join('\n')),
    fault: location && provided?.has(location.file) ? 'caller' : 'peer',
  });
  if (location !== undefined) setLocation(error, location);
  return error;
}

export async function build(job: BuildJob): Promise<BuiltPeer & { files: BuiltFile[] }> {
  const outcome = await runJob(job);
  if ('problems' in outcome) throw loadError(outcome.problems, job);
  return { ...outcome, digest: digestOf(outcome.bundle) };
}

async function buildWithoutFileList(job: BuildJob): Promise<BuiltPeer> {
  const { bundle, digest, warnings } = await build(job);
  return { bundle, digest, warnings };
}

function takeBundle(text: string, { provide }: BuildOptions): BuiltPeer {
  refuseProvided(provide);
  return readBundle(text);
}

async function buildFile(place: string | URL, options: BuildOptions): Promise<BuiltPeer> {
  const provided = takeProvided(options.provide);
  const { folder, path, text } = await readEntry(place);
  const root = await findRoot(options.root ?? folder);
  if (versionOf(text) !== undefined) return takeBundle(text, options);
  if (!isInside(root, path)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      "The peer's file is outside root, or is a link that leads outside; set root to a folder that holds the file itself",
    );
  }
  const job: BuildJob = { entry: { kind: 'file', path }, root, modules: options.modules };
  return buildWithoutFileList(provided?.size ? { ...job, provided, workingFolder: process.cwd() } : job);
}

function namesFiles(from: unknown): from is PeerFiles {
  return isRecord(from) && ('files' in from || 'entry' in from);
}

async function buildFiles(from: Partial<PeerFiles>, options: BuildOptions): Promise<BuiltPeer> {
  checkOptions(from, FILES_RULES, 'buildPeer');
  if (from.files === undefined || from.entry === undefined) {
    const example = "{ files: { 'index.ts': '…' }, entry: 'index.ts' }";
    throw new PeerwardError('ERR_OPTIONS', `buildPeer: pass both files and entry, as in ${example}`);
  }
  const { files, entry } = takeFiles(from.files, from.entry);
  const provided = takeProvided(options.provide);
  const text = Buffer.from(files.get(entry) ?? '').toString();
  if (versionOf(text) !== undefined) return takeBundle(text, options);
  // The files stand in a folder that does not exist, and that no import can name.
  const root = join(await findRoot(options.root ?? '.'), randomUUID());
  const { modules = [] } = options;
  return buildWithoutFileList({
    entry: { kind: 'file', path: join(root, entry) },
    root,
    modules,
    files,
    provided,
  });
}

/** Builds the file at a real path, and refuses a bundle that holds anything from outside `root`, packages too. */
export async function buildInside(
  root: string,
  path: string,
  modules?: readonly string[],
): Promise<BuiltPeer> {
  checkOptions({ modules }, BUILD_RULES, 'buildPeer');
  const { text } = await readEntry(path);
  if (versionOf(text) !== undefined) return readBundle(text);
  const { files, ...built } = await build({ entry: { kind: 'file', path }, root, modules });
  if (files.every((file) => isInside(root, file.path))) return built;
  throw new PeerwardError('ERR_LOAD', 'The peer imports a package from outside root');
}

async function buildText(kind: 'source' | 'script', text: string, options: BuildOptions): Promise<BuiltPeer> {
  checkSize(Buffer.byteLength(text), `The ${kind}`);
  const provided = takeProvided(options.provide);
  const root = await findRoot(options.root ?? '.');
  return buildWithoutFileList({ entry: { kind, text }, root, modules: options.modules ?? [], provided });
}

/** Bundles a peer with all that it imports. A file that already is a bundle is returned as it is. */
export async function buildPeer(from: PeerSource, options: BuildOptions = {}): Promise<BuiltPeer> {
  checkOptions(options, BUILD_RULES, 'buildPeer');
  if (isPlace(from)) return buildFile(from, options);
  if (namesFiles(from)) return buildFiles(from, options);
  if (isRecord(from)) checkOptions(from, SOURCE_RULES, 'buildPeer');
  if (!isRecord(from) || from.source === undefined) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'buildPeer: the peer must be a path, a file URL, { source } or { files, entry }',
    );
  }
  return buildText('source', from.source, options);
}

/** Bundles the body of an async function that sees `input` and `host`, as a peer with one operation. */
export async function buildScript(
  script: string,
  options: Pick<BuildOptions, 'modules' | 'provide'> = {},
): Promise<BuiltPeer> {
  checkOptions(options, { modules: packageNames, provide: aTable }, 'host.run');
  refuseFence(script);
  return buildText('script', script, options);
}
