/**
 * The command line that starts a peer's process.
 * @module
 */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { PROCESS_FOLDER } from '../../../shared/process-channel.js';
import { exactEnvironment } from '../../support/child-environment.js';
import { checkCanLoad } from '../../support/start-failure.js';

/** The only variable in a child's environment. */
export const CHILD_ENVIRONMENT = exactEnvironment({ TZ: 'UTC' });

/** Of V8's heap, what Node and the worker's own code take. */
const OWN_HEAP_MB = 10;

/** Beyond the heap: the compiler's and the collector's working memory, and messages on their way. */
const WORKING_MB = 24;

/** V8's young generation is three times this, and 16 is its usual size. */
const MAX_SEMI_SPACE_MB = 16;

/** More than any version of Node has resident once it has started. */
const NODE_RESIDENT_MB = 96;

/** The parts of Node's own program that are read in only when a peer needs them, such as the compiler. */
const LATE_CODE_MB = 16;

export type CommandLine = [program: string, ...inputs: string[]];

/** The programs that were found to work here. */
export interface Wrappers {
  /** Each ends by executing the rest of the line, so the child's pid is Node's. */
  prefix: string[];
  /** `prlimit`, and what a child counts against that limit before any peer is in it. */
  memory?: { program: string; baselineBytes: number } | undefined;
}

let hasCodeFiles = false;

function workerFile(): string {
  return fileURLToPath(new URL('./process-worker.cjs', import.meta.url));
}

function codeFile(name: string): string {
  return join(dirname(workerFile()), PROCESS_FOLDER, name);
}

/** A child reads a lazy module in the middle of a call, where its absence would look like the peer's fault. */
export function checkCodeFiles(): void {
  if (hasCodeFiles) return;
  const names = JSON.parse(readFileSync(codeFile('files.json'), 'utf8')) as string[];
  for (const name of names) checkCanLoad(pathToFileURL(codeFile(name)));
  hasCodeFiles = true;
}

function semiSpaceMb(memoryMb: number): number {
  return Math.min(2 ** Math.max(0, Math.floor(Math.log2(memoryMb / 16))), MAX_SEMI_SPACE_MB);
}

export function nodeCommand(memoryMb: number, readable: string[] = []): CommandLine {
  const isStable = process.allowedNodeEnvironmentFlags.has('--permission');
  return [
    process.execPath,
    isStable ? '--permission' : '--experimental-permission',
    ...[workerFile(), codeFile('*'), ...readable].map((file) => `--allow-fs-read=${file}`),
    // Otherwise Node would read each folder above the file, to resolve links.
    '--preserve-symlinks-main',
    '--no-warnings',
    // This holds for the child's own realm. A peer's context turns `eval` on again for itself.
    '--disallow-code-generation-from-strings',
    // Without this, Node does not let the child choose the error with which a peer's `import()` rejects.
    '--experimental-vm-modules',
    // The worker collects garbage before it decides that a peer is over its limit. The peer cannot see `gc`.
    '--expose-gc',
    // Node 20 needs this for `structuredClone` in a context to detach a buffer. Later versions refuse the flag.
    ...('transfer' in ArrayBuffer.prototype ? [] : ['--harmony-rab-gsab-transfer']),
    `--max-old-space-size=${memoryMb + OWN_HEAP_MB}`,
    `--max-semi-space-size=${semiSpaceMb(memoryMb)}`,
    workerFile(),
  ];
}

export function limitedTo(prlimit: string, dataBytes: number): CommandLine {
  return [prlimit, `--data=${dataBytes}`, '--core=0'];
}

function allowedBytes(memoryMb: number): number {
  return (memoryMb + 3 * semiSpaceMb(memoryMb) + WORKING_MB) * BYTES_PER_MB;
}

/** `memoryMb` is in this twice, since a heap full of garbage may lie beside buffers that are within the limit. */
function residentGrowthBytes(memoryMb: number): number {
  return allowedBytes(memoryMb) + (memoryMb + LATE_CODE_MB) * BYTES_PER_MB;
}

/** The size at which the host kills a child that the operating system does not limit. */
export function maxResidentBytes(memoryMb: number): number {
  return NODE_RESIDENT_MB * BYTES_PER_MB + residentGrowthBytes(memoryMb);
}

export function launchCommand({ prefix, memory }: Wrappers, memoryMb: number): CommandLine {
  const node = nodeCommand(memoryMb);
  if (memory) {
    const limit = limitedTo(memory.program, memory.baselineBytes + allowedBytes(memoryMb));
    return [...prefix, ...limit, ...node] as CommandLine;
  }
  const ownLimits = [(memoryMb + WORKING_MB) * BYTES_PER_MB, residentGrowthBytes(memoryMb)];
  return [...prefix, ...node, ...ownLimits.map(String)] as CommandLine;
}
