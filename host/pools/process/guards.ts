/**
 * Finds out which guards a peer's process can have on this machine, by trying each, once.
 * @module
 */
import { execFile, spawnSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import {
  OWN_NETWORK,
  OWN_STATUS,
  PROBE_ARGUMENT,
  type ProbeReport,
} from '../../../shared/process-channel.js';
import type { Guards } from '../../core/api/types.js';
import { findProgram } from '../../support/files/find-program.js';
import { RUNTIME } from '../../support/runtime.js';
import { isShortage, NO_THREAD, shortageIn } from '../../support/start-failure.js';
import { killIfStuck } from '../../support/stuck-start.js';
import { CHILD_ENVIRONMENT, limitedTo, nodeCommand, type Wrappers } from './launch.js';

export interface Findings {
  guards: Guards;
  wrappers: Wrappers;
  /** If not even a bare child answered: what it said. Then none is started, and the findings are not kept. */
  failure?: string;
}

interface Outcome {
  /** Empty unless the command succeeded. */
  output: string;
  complaint: string;
}

/** How a trial's process ended. */
interface Ending {
  /** The exit code, or the code of the error if there was no process. */
  code: unknown;
  signal: string | null | undefined;
  stdout: string;
  stderr: string;
}

/** Yields command lines, and is told how each went. So it can be driven with or without blocking. */
type Trials<Result> = Generator<string[], Result, Outcome>;

const TRIAL_OPTIONS = {
  env: CHILD_ENVIRONMENT,
  timeout: 20_000,
  killSignal: 'SIGKILL',
  encoding: 'utf8',
} as const;

/** Above what any version of Node needs to start, and below what the probe asks for. */
const PROBE_DATA_BYTES = 2048 * BYTES_PER_MB;
const PROBE_HEAP_MB = 16;

/** A user namespace needs no privilege. Where those are switched off, root can do without. */
const UNSHARE_CHOICES = [['--user', '--net'], ['--net']];

const NO_GUARDS: Guards = { permissions: false, memoryLimit: false, diesWithHost: false, noNetwork: false };

let known: Findings | undefined;
let pending: Promise<Findings> | undefined;

/** False if the application runs under Node's permission model, and that hides `file` from it. */
function mayRead(file: string): boolean {
  const { permission } = process as Partial<NodeJS.Process>;
  return permission?.has('fs.read', file) ?? true;
}

/** A child has no PATH, so each program is named in full. */
function* findLinuxTool(name: string): Trials<string | undefined> {
  if (process.platform !== 'linux') return undefined;
  const found = findProgram(name);
  if (found) return found;
  // An application that may start programs need not be allowed to read their folders.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  for (const file of folders.map((folder) => join(folder, name))) {
    if (mayRead(file)) continue;
    const { output } = yield [file, '--version'];
    if (output) return file;
  }
  return undefined;
}

/** If the application may not read this, a `probe` that is started with no wrapper reports the same name. */
function* findOwnNetwork(probe: string[]): Trials<string | undefined> {
  if (mayRead(OWN_NETWORK)) return readlinkSync(OWN_NETWORK);
  const { output } = yield probe;
  return output.startsWith('{') ? (JSON.parse(output) as ProbeReport).networkNamespace : undefined;
}

function* tryDeathSignal(): Trials<string[]> {
  const setpriv = yield* findLinuxTool('setpriv');
  if (!setpriv) return [];
  const prefix = [setpriv, '--pdeathsig', 'KILL'];
  const { output } = yield [...prefix, setpriv, '--dump'];
  return output.includes('Parent death signal: KILL') ? prefix : [];
}

function* tryLimit(): Trials<string | undefined> {
  const prlimit = yield* findLinuxTool('prlimit');
  const outcome = prlimit && (yield [...limitedTo(prlimit, PROBE_DATA_BYTES), prlimit, '--version']);
  return outcome && outcome.output ? prlimit : undefined;
}

function* tryAll(): Trials<Findings> {
  const deathSignal = yield* tryDeathSignal();
  const prlimit = yield* tryLimit();
  const limit = prlimit ? limitedTo(prlimit, PROBE_DATA_BYTES) : [];
  const unshare = yield* findLinuxTool('unshare');
  const namespaces = unshare ? UNSHARE_CHOICES.map((flags) => [unshare, ...flags]) : [];

  const probe = [...nodeCommand(PROBE_HEAP_MB, [OWN_STATUS, OWN_NETWORK]), PROBE_ARGUMENT];
  let failure = '';
  for (const namespace of [...namespaces, []]) {
    // In this order, because a change of credentials clears the death signal.
    const prefix = [...namespace, ...deathSignal];
    const { output, complaint } = yield [...prefix, ...limit, ...probe];
    failure = complaint;
    if (!output.startsWith('{')) continue;
    const report = JSON.parse(output) as ProbeReport;
    const { dataKib, networkNamespace } = report;
    const isLimited = prlimit && dataKib && report.isMemoryRefused;
    const memory = isLimited ? { program: prlimit, baselineBytes: dataKib * 1024 } : undefined;
    const ownNetwork = networkNamespace === undefined ? undefined : yield* findOwnNetwork(probe);
    const guards = {
      permissions: report.isFileRefused,
      memoryLimit: memory !== undefined,
      diesWithHost: deathSignal.length > 0,
      noNetwork: ownNetwork !== undefined && networkNamespace !== ownNetwork,
    };
    return { guards, wrappers: { prefix, memory } };
  }
  return { guards: NO_GUARDS, wrappers: { prefix: [] }, failure };
}

/** The first findings stand, so that what is reported is what children get. */
function settle(findings: Findings): Findings {
  if (findings.failure === undefined) known ??= findings;
  return known ?? findings;
}

/** Throws if the trial says nothing about its guard, which must not then be remembered as one that does not work. */
function outcomeOf({ code, signal, stdout, stderr }: Ending): Outcome {
  if (code === 0) return { output: stdout, complaint: stderr || 'Error: it printed no report' };
  const shortage = isShortage(code) ? `spawn ${String(code)}` : shortageIn(stderr);
  if (shortage !== undefined) throw new Error(shortage);
  // A filter of system calls refuses with SIGSYS. Any other signal is a timeout, a crash or a kill from outside.
  if (signal && signal !== 'SIGSYS') throw new Error(`the check for available guards was ended by ${signal}`);
  return { output: '', complaint: stderr || `Error: ${signal ?? String(code)}` };
}

function attempt([program = '', ...inputs]: string[]): Promise<Ending> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, inputs, TRIAL_OPTIONS, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, signal: error?.signal, stdout, stderr }),
    );
    killIfStuck(child, () => reject(new Error(NO_THREAD)));
  });
}

function attemptNow([program = '', ...inputs]: string[]): Ending {
  const { status, signal, stdout, stderr, error } = spawnSync(program, inputs, TRIAL_OPTIONS);
  // The output is null if there was no process.
  if (error) return { code: (error as NodeJS.ErrnoException).code, signal, stdout: '', stderr: '' };
  return { code: status, signal, stdout, stderr };
}

async function tryInBackground(): Promise<Findings> {
  const trials = tryAll();
  let step = trials.next();
  while (!step.done) step = trials.next(outcomeOf(await attempt(step.value)));
  return settle(step.value);
}

export function findGuards(): Promise<Findings> {
  if (known) return Promise.resolve(known);
  return (pending ??= tryInBackground().finally(() => (pending = undefined)));
}

/** Blocks while a child starts, unless the guards are known by now. If none can start, it promises no guard. */
export function guardsNow(): Guards {
  if (known) return { ...known.guards };
  if (RUNTIME !== 'Node') return { ...NO_GUARDS };
  try {
    const trials = tryAll();
    let step = trials.next();
    while (!step.done) step = trials.next(outcomeOf(attemptNow(step.value)));
    return { ...settle(step.value).guards };
  } catch {
    return { ...NO_GUARDS };
  }
}
