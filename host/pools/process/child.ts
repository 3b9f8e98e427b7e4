/**
 * The life of one peer's process, and the frames that go to and from it. It never keeps Node alive by itself.
 * @module
 */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import { messageOf } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import {
  encodeFrame,
  FrameReader,
  MEMORY_REFUSED,
  type ChildMessage,
  type HostMessage,
} from '../../../shared/process-channel.js';
import { explainStartFailure, NO_THREAD } from '../../support/start-failure.js';
import { killIfStuck } from '../../support/stuck-start.js';
import { checkMessage } from './child-messages.js';
import { findGuards, type Findings } from './guards.js';
import { checkCodeFiles, CHILD_ENVIRONMENT, launchCommand, maxResidentBytes } from './launch.js';
import { ResidentSizeWatch, type SizeListener } from './resident-size.js';

/** Room in a frame for the description of a throw, or a list of operations. */
const DETAIL_BYTES = 8 * BYTES_PER_MB;

/** JSON writes a control character in six bytes. */
const MAX_ESCAPE_GROWTH = 6;

/** V8 says why it gave up within this much of standard error. */
const KEPT_STDERR_LENGTH = 8192;

type Definition = Extract<HostMessage, { type: 'define' }>;

export interface Death {
  /** The signal, the exit code, or why there was no process. */
  cause: string;
  stderr: string;
  /** Set if it was killed for what it sent, or because its memory could not be watched. */
  offence: string | undefined;
}

export interface ChildListener {
  /** Throws if the child had no right to say this. */
  heard(message: ChildMessage): void;
  /** Comes once, after the last message. */
  died(death: Death): void;
}

const living = new Set<ChildProcessWithoutNullStreams>();

/** Where there is no death signal, this covers every end of the host but a signal. */
function killLiving(): void {
  for (const child of living) child.kill('SIGKILL');
}

export class Child {
  /** Resolves once the listener has heard of its death. */
  readonly gone: Promise<void>;
  isKilled = false;
  readonly #listener: ChildListener;
  readonly #reader: FrameReader;
  readonly #baseFrameBytes: number;
  #process: ChildProcessWithoutNullStreams | undefined;
  /** Absent if the operating system limits the child's memory. */
  #sizeWatch: ResidentSizeWatch | undefined;
  #outbox: Buffer[] = [];
  #stderr = '';
  #offence: string | undefined;

  constructor(definition: Definition, listener: ChildListener) {
    const { limits } = definition.spec;
    this.#listener = listener;
    this.#baseFrameBytes = DETAIL_BYTES + MAX_ESCAPE_GROWTH * limits.logBytes;
    this.#reader = new FrameReader(this.#baseFrameBytes);
    this.gone = findGuards()
      .then((findings) => (this.isKilled ? 'never started' : this.#run(findings, definition)))
      .catch(messageOf)
      .then((cause) => listener.died({ cause, stderr: this.#stderr, offence: this.#offence }));
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Lets the child send a payload of this size from now on. */
  expect(payloadBytes: number): void {
    this.#reader.maxBytes = Math.max(this.#reader.maxBytes, this.#baseFrameBytes + payloadBytes);
  }

  send(message: HostMessage): void {
    this.#outbox.push(encodeFrame(message));
  }

  /** Writes all that was sent since the last time, in one go. */
  flush(): void {
    const stdin = this.#process?.stdin;
    if (!stdin || this.#outbox.length === 0) return;
    stdin.cork();
    for (const frame of this.#outbox) stdin.write(frame);
    stdin.uncork();
    this.#outbox = [];
  }

  /** What it has written by now is still heard. */
  kill(): void {
    this.isKilled = true;
    this.#process?.ref();
    (this.#process?.stdout as Socket | undefined)?.ref();
    (this.#process?.stderr as Socket | undefined)?.ref();
    this.#process?.kill('SIGKILL');
  }

  /** Called often during a long turn. */
  checkMemory(): void {
    void this.#sizeWatch?.sample();
  }

  readonly #sizeListener: SizeListener = {
    // Not `kill`: to its calls, this must look the same as a child that ran out of memory by itself.
    exceeded: () => {
      this.#stderr += MEMORY_REFUSED;
      this.#process?.kill('SIGKILL');
    },
    blinded: (shortage) => {
      this.#offence ??= `its memory could not be read ${explainStartFailure(shortage)}`;
      this.kill();
    },
  };

  #run({ wrappers, guards, failure }: Findings, definition: Definition): Promise<string> {
    if (failure !== undefined) {
      this.#stderr = failure;
      return Promise.resolve('no answer');
    }
    checkCodeFiles();
    const { memoryMb } = definition.spec.limits;
    const [program, ...inputs] = launchCommand(wrappers, memoryMb);
    // In a group of its own, Ctrl-C leaves it to the application to end its calls.
    const child = spawn(program, inputs, {
      env: CHILD_ENVIRONMENT,
      detached: guards.diesWithHost,
      windowsHide: true,
    });
    return new Promise((resolve, reject) => {
      child.on('error', reject);
      if (child.pid === undefined) return;
      child.on('close', (code, signal) => {
        this.#sizeWatch?.close();
        living.delete(child);
        if (living.size === 0) process.off('exit', killLiving);
        resolve(signal ?? `exit code ${code}`);
      });
      if (living.size === 0) process.on('exit', killLiving);
      living.add(child);
      this.#attach(child);
      killIfStuck(child, () => (this.#stderr += NO_THREAD));
      if (!guards.memoryLimit) {
        this.#sizeWatch = new ResidentSizeWatch(child.pid, maxResidentBytes(memoryMb), this.#sizeListener);
      }
      child.stdin.write(encodeFrame(definition));
    });
  }

  #attach(child: ChildProcessWithoutNullStreams): void {
    this.#process = child;
    child.unref();
    for (const stream of [child.stdin, child.stdout, child.stderr]) {
      // A broken pipe means a death, which is reported by itself.
      (stream as Socket).unref().on('error', () => undefined);
    }
    child.stdout.on('data', (chunk: Buffer) => this.#read(chunk));
    child.stderr.on('data', (chunk: Buffer) => {
      if (this.#stderr.length < KEPT_STDERR_LENGTH) this.#stderr += chunk.toString();
    });
  }

  #read(chunk: Buffer): void {
    if (this.#offence !== undefined) return;
    try {
      for (const message of this.#reader.read(chunk)) this.#listener.heard(checkMessage(message));
    } catch (error) {
      // The parser's own error would quote the text.
      this.#offence = error instanceof SyntaxError ? 'a message is not JSON' : messageOf(error);
      this.kill();
    }
  }
}
