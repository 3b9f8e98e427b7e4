/**
 * The command line that starts a peer's process.
 * @module
 */
import { fileURLToPath } from 'node:url';
import { BYTES_PER_MB } from '../../../shared/limits.js';

/** The only variable in a child's environment. */
export const CHILD_ENVIRONMENT = { TZ: 'UTC' };

/** Of V8's heap, what Node, `ses` and the worker's own code take. */
const OWN_HEAP_MB = 10;

/** Beyond the heap: the compiler's and the collector's working memory, and messages on their way. */
const WORKING_MB = 24;

/** V8's young generation is three times this, and 16 is its usual size. */
const MAX_SEMI_SPACE_MB = 16;

export type CommandLine = [program: string, ...inputs: string[]];

/** The programs that were found to work here. */
export interface Wrappers {
  /** Each ends by executing the rest of the line, so the child's pid is Node's. */
  prefix: string[];
  /** `prlimit`, and what a child counts against that limit before any peer is in it. */
  memory?: { program: string; baselineBytes: number } | undefined;
}

function workerFile(): string {
  return fileURLToPath(new URL('./process-worker.cjs', import.meta.url));
}

function semiSpaceMb(memoryMb: number): number {
  return Math.min(2 ** Math.max(0, Math.floor(Math.log2(memoryMb / 16))), MAX_SEMI_SPACE_MB);
}

export function nodeCommand(memoryMb: number, readable: string[] = []): CommandLine {
  const isStable = process.allowedNodeEnvironmentFlags.has('--permission');
  return [
    process.execPath,
    isStable ? '--permission' : '--experimental-permission',
    ...[workerFile(), ...readable].map((file) => `--allow-fs-read=${file}`),
    // Otherwise Node would read each folder above the file, to resolve links.
    '--preserve-symlinks-main',
    '--no-warnings',
    `--max-old-space-size=${memoryMb + OWN_HEAP_MB}`,
    `--max-semi-space-size=${semiSpaceMb(memoryMb)}`,
    workerFile(),
  ];
}

export function limitedTo(prlimit: string, dataBytes: number): CommandLine {
  return [prlimit, `--data=${dataBytes}`, '--core=0'];
}

export function launchCommand({ prefix, memory }: Wrappers, memoryMb: number): CommandLine {
  const allowedBytes = (memoryMb + 3 * semiSpaceMb(memoryMb) + WORKING_MB) * BYTES_PER_MB;
  const limit = memory ? limitedTo(memory.program, memory.baselineBytes + allowedBytes) : [];
  return [...prefix, ...limit, ...nodeCommand(memoryMb)] as CommandLine;
}
