/**
 * Watches a child's resident size from outside, where the operating system does not limit it. The child counts
 * its own buffers, but cannot do so in the middle of one built-in, such as a typed array's constructor.
 * @module
 */
import { readFileSync } from 'node:fs';

/** After a sample, wait this many times as long as it took. Outside Linux each one starts a program. */
const PAUSE_FACTOR = 4;

async function residentBytes(pid: number): Promise<number> {
  if (process.platform === 'linux') {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    return Number(/^VmRSS:\s*(\d+) kB/m.exec(status)?.[1]) * 1024;
  }
  const { default: pidusage } = await import('pidusage');
  return (await pidusage(pid)).memory;
}

export class ResidentSizeWatch {
  readonly #pid: number;
  readonly #maxBytes: number;
  readonly #onExceeded: () => void;
  #nextSampleAt = 0;

  constructor(pid: number, maxBytes: number, onExceeded: () => void) {
    this.#pid = pid;
    this.#maxBytes = maxBytes;
    this.#onExceeded = onExceeded;
  }

  /** Takes a sample if one is due. It never rejects. */
  async sample(): Promise<void> {
    const startedAt = performance.now();
    if (startedAt < this.#nextSampleAt) return;
    this.#nextSampleAt = Infinity;
    // A sample fails if the child has just ended, or if the application may not read its size.
    const bytes = await residentBytes(this.#pid).catch(() => 0);
    const endedAt = performance.now();
    this.#nextSampleAt = endedAt + PAUSE_FACTOR * (endedAt - startedAt);
    if (bytes > this.#maxBytes) this.#onExceeded();
  }
}
