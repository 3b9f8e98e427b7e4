/**
 * The commands of one grant: what they need of the machine, and how each is started.
 * @module
 */
import { realpathSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { isInside } from '../../support/paths.js';
import type { Reach } from '../../core/seams/grant-traits.js';
import { absoluteRoot, confine, realRoot, systemProblem } from '../confined-path.js';
import { withFolderMutex } from '../folder-mutex.js';
import { runConfined, workingBubblewrap, type Bubblewrap } from './bubblewrap.js';
import { gitMounts, mountOptions, type View } from './mounts.js';
import { cannotApply, type Settings } from './options.js';
import { locate, searchPath, withInterpreters, type Program } from './programs.js';
import { readRequest } from './request.js';
import { runUnconfined, type Ending } from './supervise.js';
import type { Mount } from './system-settings.js';

interface Prepared {
  view: View;
  /** Absent with `confine: false`. */
  bwrap: Bubblewrap | undefined;
}

function realFolder(folder: string): string {
  try {
    return realpathSync(folder);
  } catch (cause) {
    throw cannotApply(`${quote(folder)} in readOnly cannot be opened: ${systemProblem(cause)}`, cause);
  }
}

/** Programs and read-only folders must be outside a writable root, where a command could replace them. */
function checkOutside(root: string, paths: readonly string[]): void {
  const inside = paths.find((path) => isInside(root, path));
  if (inside === undefined) return;
  const name = quote(inside.slice(root.length).replace(/^\//, '') || '.');
  throw cannotApply(`${name} is inside the writable root, where a peer could replace it; use one outside`);
}

async function folderAt(root: string, cwd: string): Promise<string> {
  const folder = await confine(root, cwd);
  const stats = await stat(folder).catch(() => undefined);
  if (stats?.isDirectory()) return folder;
  throw new PeerwardError('ERR_OPTIONS', `run: cwd ${quote(cwd)} is not a folder in the root`);
}

export class CommandRunner {
  readonly #settings: Settings;
  readonly #root: string;
  readonly #readOnly: string[];
  readonly #programs: Map<string, Program | undefined>;
  readonly #bwrap = locate('bwrap');
  #prepared: Prepared | undefined;
  #gitMounts: Mount[] = [];
  #running = 0;

  /** Every name is resolved here, so a later change of PATH or working directory changes nothing. */
  constructor(settings: Settings) {
    const { root, readOnly, allow } = settings;
    this.#settings = settings;
    this.#root = absoluteRoot(root);
    this.#readOnly = readOnly.map((folder) => resolve(folder));
    this.#programs = new Map(allow.map(({ command }) => [command, locate(command)]));
  }

  get reach(): Reach {
    const { confine: isConfined, egress, write, secrets } = this.#settings;
    const named = { commands: [...this.#programs.keys()], secrets: Object.keys(secrets) };
    if (!isConfined) return { hosts: ['*'], folders: [{ path: '/', write: true }], ...named };
    const readOnly = this.#readOnly.map((path) => ({ path, write: false }));
    return { hosts: [...egress], folders: [{ path: this.#root, write }, ...readOnly], ...named };
  }

  async prepare(): Promise<Prepared> {
    if (process.platform === 'win32')
      throw cannotApply('commands cannot run on Windows, which has no process groups');
    const { write, confine: isConfined } = this.#settings;
    const root = await realRoot(this.#root);
    const programs = [...this.#programs.keys()].flatMap((name) => withInterpreters(this.#program(name)));
    const readOnly = new Map<string, string>();
    for (const folder of this.#readOnly) {
      const real = realFolder(folder);
      readOnly.set(folder, real).set(real, real);
    }
    if (write) {
      const trusted = this.#bwrap ? [...programs, this.#bwrap] : programs;
      const paths = [...trusted.flatMap(({ links, file }) => [...links, file]), ...readOnly.keys()];
      for (const spelling of [root, this.#root]) checkOutside(spelling, paths);
    }
    // The paths that the first load resolved are kept, even if their links change later.
    const view = this.#prepared?.view ?? { root, write, readOnly, programs };
    if (!isConfined) return (this.#prepared = { view, bwrap: undefined });
    const bwrap = this.#prepared?.bwrap ?? (await workingBubblewrap(this.#bwrap?.path));
    this.#refreshGitMounts(view);
    return (this.#prepared = { view, bwrap });
  }

  async run(given: unknown, signal: AbortSignal | undefined): Promise<Ending> {
    const request = readRequest(given, this.#settings);
    const prepared = this.#prepared ?? (await this.prepare());
    const start = (): Promise<Ending> => this.#start(request, prepared, signal);
    return this.#settings.write ? withFolderMutex(prepared.view.root, 'command', signal, start) : start();
  }

  async #start(
    { command, args, cwd, timeoutMs, hasNetwork }: ReturnType<typeof readRequest>,
    { view, bwrap }: Prepared,
    signal: AbortSignal | undefined,
  ): Promise<Ending> {
    const { env, secrets, maxProcesses } = this.#settings;
    const launch = {
      program: this.#program(command).path,
      args,
      cwd: await folderAt(view.root, cwd),
      env: { PATH: searchPath(view.programs), LANG: 'C.UTF-8', ...env, ...secrets },
      timeoutMs,
      signal,
    };
    signal?.throwIfAborted();
    if (this.#running >= maxProcesses) {
      throw new PeerwardError(
        'ERR_LIMIT',
        `at most ${maxProcesses} commands run at once; wait for one to end`,
      );
    }
    if (bwrap) this.#refreshGitMounts(view);
    this.#running++;
    try {
      if (!bwrap) return await runUnconfined(launch);
      const mounts = mountOptions(view, this.#gitMounts, bwrap.hasSizeOption);
      return await runConfined({ bwrap, mounts, hasNetwork }, launch);
    } finally {
      this.#running--;
    }
  }

  /** Does nothing while a command runs: it could replace a new `.git` with a link between the check and the mount. */
  #refreshGitMounts(view: View): void {
    if (this.#running === 0) this.#gitMounts = gitMounts(view);
  }

  #program(command: string): Program {
    const program = this.#programs.get(command);
    if (program) return program;
    const advice = /\s/.test(command)
      ? 'list it as { command, args }'
      : 'install it, or pass its path, relative to the working directory';
    throw cannotApply(`no executable ${quote(command)} was found; ${advice}`);
  }
}
