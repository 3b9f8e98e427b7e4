/**
 * Starts an MCP server, and speaks to it over its standard input and output. The SDK's own transport does not say
 * how a server ended, and stops only the first process, where a launcher such as `npx` has started another.
 * @module
 */
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ReadBuffer,
  serializeMessage,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import spawn from 'cross-spawn';
import { BYTES_PER_MB } from '../../../../shared/limits.js';
import { quote } from '../../../../shared/options.js';
import type { LocalServer } from '../../../config/configured-servers.js';
import { exactEnvironment } from '../../../support/child-environment.js';
import { HAS_PROCESS_GROUPS, signalGroup } from '../../../support/process-group.js';

/** Longest message from a server: each is held and parsed whole. It is above the largest value that a script can get. */
const MAX_MESSAGE_BYTES = 64 * BYTES_PER_MB;

/** The wait after the end of input, and again after SIGTERM. Both must fit in the time that our own client gives us. */
const GRACE_MS = 750;

function describeStartFailure(command: string, { code }: NodeJS.ErrnoException): string {
  if (code === 'ENOENT')
    return `its command ${quote(command)} was not found; install it, or use its absolute path`;
  return `its command ${quote(command)} could not be run (${code})`;
}

export class ProcessTransport implements Transport {
  onclose?: Transport['onclose'];
  onerror?: Transport['onerror'];
  onmessage?: Transport['onmessage'];
  /** Why the server is gone, if it was not asked to go. */
  ending: string | undefined;

  readonly #input = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  #child: ChildProcessWithoutNullStreams | undefined;
  #pipesClosed: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(
    readonly server: LocalServer,
    readonly onStderr: (text: string) => void,
  ) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.server;
    const child = spawn(command, args, {
      cwd,
      env: exactEnvironment({ ...getDefaultEnvironment(), ...env }),
      detached: HAS_PROCESS_GROUPS,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    this.#child = child;
    this.#pipesClosed = new Promise((resolve) => child.once('close', resolve));
    process.on('exit', this.#kill);
    child.on('error', (error) => this.#lose(describeStartFailure(command, error)));
    child.on('exit', (code, signal) =>
      this.#lose(signal ? `it was ended by ${signal}` : `it exited with code ${code}`),
    );
    await once(child, 'spawn');
    // A write fails when the server has gone, which its exit reports.
    child.stdin.on('error', () => undefined);
    child.stdout.on('data', (chunk: Buffer) => this.#receive(chunk));
    child.stderr.setEncoding('utf8').on('data', this.onStderr);
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => this.#child!.stdin.write(serializeMessage(message), () => resolve()));
  }

  /** Asks the server to end, and then ends it and all that it started. */
  close(): Promise<void> {
    return (this.#closing ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const endedOrLate = (): Promise<unknown> => Promise.race([this.#pipesClosed, sleep(GRACE_MS)]);
    this.#child?.stdin?.end();
    await endedOrLate();
    signalGroup(this.#child, 'SIGTERM');
    await endedOrLate();
    this.#kill();
    process.off('exit', this.#kill);
    for (const pipe of this.#child?.stdio ?? []) pipe?.destroy();
    this.onclose?.();
  }

  #lose(ending: string): void {
    if (!this.#closing) this.ending = ending;
    void this.close();
  }

  readonly #kill = (): void => signalGroup(this.#child, 'SIGKILL');

  #receive(chunk: Buffer): void {
    try {
      this.#input.append(chunk);
    } catch {
      return this.#lose(`it sent a message of more than ${MAX_MESSAGE_BYTES / BYTES_PER_MB} MiB`);
    }
    for (;;) {
      try {
        const message = this.#input.readMessage();
        if (message === null) return;
        this.onmessage?.(message);
      } catch (error) {
        // Many servers print other things too. Such a line is skipped.
        this.onerror?.(error as Error);
      }
    }
  }
}
