/**
 * Watches a child's resident size from outside, where the operating system does not limit it. The child counts
 * its own buffers, but cannot do so in the middle of one built-in, such as a typed array's constructor.
 * @module
 */
import { closeSync, openSync, readSync } from 'node:fs';
import type pidusage from 'pidusage';
import { lazily, loadPackage } from '../../support/lazy-load.js';
import { checkCanLoad, isShortage } from '../../support/start-failure.js';

/** After a sample, wait this many times as long as it took. Outside Linux each one starts a program. */
const PAUSE_FACTOR = 4;

/** For the pipes of that program. Without them pidusage leaves an error unhandled, which would end the application. */
const DESCRIPTORS_TO_SPAWN = 8;

/** The size comes after the list of the user's groups, which can be long. */
const statusBuffer = Buffer.alloc(64 * 1024);

const loadPidusage = lazily(() => loadPackage<typeof pidusage>('pidusage'));

export interface SizeListener {
  exceeded(): void;
  /** A shortage keeps the size from being read, so the limit cannot be held. */
  blinded(shortage: unknown): void;
}

export class ResidentSizeWatch {
  readonly #pid: number;
  readonly #maxBytes: number;
  readonly #listener: SizeListener;
  /** On Linux the child's status file stays open, so that a sample needs no free descriptor. */
  #statusFile: number | undefined;
  #nextSampleAt = 0;

  constructor(pid: number, maxBytes: number, listener: SizeListener) {
    this.#pid = pid;
    this.#maxBytes = maxBytes;
    this.#listener = listener;
    try {
      if (process.platform === 'linux') this.#statusFile = openSync(`/proc/${pid}/status`, 'r');
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  /** Takes a sample if one is due. It never rejects. */
  async sample(): Promise<void> {
    const startedAt = performance.now();
    if (startedAt < this.#nextSampleAt) return;
    this.#nextSampleAt = Infinity;
    const bytes = await this.#residentBytes().catch((error: unknown) => this.#noteFailure(error));
    const endedAt = performance.now();
    this.#nextSampleAt = endedAt + PAUSE_FACTOR * (endedAt - startedAt);
    if (bytes && bytes > this.#maxBytes) this.#listener.exceeded();
  }

  close(): void {
    if (this.#statusFile !== undefined) closeSync(this.#statusFile);
    this.#statusFile = undefined;
  }

  async #residentBytes(): Promise<number | undefined> {
    if (process.platform !== 'linux') {
      const usageOf = await loadPidusage();
      checkCanLoad(new URL(import.meta.url), DESCRIPTORS_TO_SPAWN);
      return (await usageOf(this.#pid)).memory;
    }
    if (this.#statusFile === undefined) return undefined;
    const length = readSync(this.#statusFile, statusBuffer, { position: 0 });
    return Number(/^VmRSS:\s*(\d+) kB/m.exec(statusBuffer.toString('latin1', 0, length))?.[1]) * 1024;
  }

  /** Reading also fails if the child has just ended, or if the application may not see its size. */
  #noteFailure(error: unknown): undefined {
    if (isShortage(error)) this.#listener.blinded(error);
  }
}
