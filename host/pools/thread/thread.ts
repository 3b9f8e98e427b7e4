/**
 * The life of one sandbox thread. Each has a piscina pool to itself, with no minimum size, so that nothing
 * restarts it but the host, and ending it harms no other.
 * @module
 */
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { createRingMemory } from '../../../shared/event-ring.js';
import { CONTROL_WORDS, type ThreadLink } from '../../../shared/thread-channel.js';
import { checkCanStart } from '../../support/start-failure.js';

/** Over sixteen times the engine's own stack, so that the engine's limit is the one that is met. */
const STACK_SIZE_MB = 64;

/** Many times what a start takes on a busy machine. */
const MAX_START_MS = 30_000;

/** With fewer free file descriptors than this, a thread could fail half-way, with a misleading error. */
const DESCRIPTORS_TO_START = 10;

function workerFile(): URL {
  return new URL('./thread-worker.js', import.meta.url);
}

/** Throws if a thread is certain not to start. This costs far less than trying one. */
export function checkThreadCanStart(): void {
  checkCanStart(workerFile(), DESCRIPTORS_TO_START);
}

export function sharedWords(count: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(count * Int32Array.BYTES_PER_ELEMENT));
}

export class Thread {
  readonly port: MessagePort;
  readonly control = sharedWords(CONTROL_WORDS);
  readonly events = createRingMemory();
  /** Resolves when the thread listens on its port, and rejects if it never will. */
  readonly ready: Promise<void>;
  readonly #piscina = new Piscina({
    filename: workerFile().href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: Infinity,
    atomics: 'disabled',
    recordTiming: false,
    resourceLimits: { stackSizeMb: STACK_SIZE_MB },
    // The application's loaders, flags and secrets have no business here.
    execArgv: [],
    env: {},
  });

  constructor(parkedKib: Int32Array, slot: number, snapshotBytes: number) {
    const { port1, port2 } = new MessageChannel();
    const link: ThreadLink<MessagePort> = {
      port: port2,
      control: this.control,
      events: this.events,
      parkedKib,
      slot,
      snapshotBytes,
      verifiesResets: process.env.PEERWARD_VERIFY_RESETS === '1',
    };
    this.port = port1;
    // A death shows as the port closing; without a listener it would also be thrown in the application.
    this.#piscina.on('error', (error: unknown) => (this.lastError = error));
    const listening = this.#piscina.run(link, { transferList: [port2] }) as Promise<void>;
    this.ready = this.#unlessStartFails(listening);
  }

  lastError: unknown;

  /** piscina keeps a task queued for ever if the thread ends before it has taken the task. */
  #unlessStartFails(listening: Promise<void>): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const failed = new Promise<never>((_, reject) => {
      const fail = (reason: string): void => {
        reject(this.lastError instanceof Error ? this.lastError : new Error(reason));
      };
      timer = setTimeout(fail, MAX_START_MS, `it was not ready after ${MAX_START_MS / 1000} s`).unref();
      // The `error` event, if there is one, comes just after this one.
      this.#piscina.once('workerDestroy', () => setImmediate(fail, 'it exited'));
    });
    return Promise.race([listening, failed]).finally(() => clearTimeout(timer));
  }

  async stop(): Promise<void> {
    this.port.close();
    await this.#piscina.destroy();
  }
}
