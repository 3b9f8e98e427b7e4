/**
 * Measures a long turn from outside, since its worker may be unable or unwilling to say how much time it has used.
 * @module
 */
import { readFileSync } from 'node:fs';
import { processorMsIn } from '../../shared/processor-time.js';
import { pausedMsSince } from '../core/scheduling/pauses.js';
import type { WorkSource } from '../core/seams/pool.js';

/** Linux updates the count of a running thread at each tick of its scheduler, which is at least this often. */
const MEASURE_EVERY_MS = 10;

export class LongTurn {
  /** Both count from when the turn was first seen to be long, so they are a little under the truth. */
  wallMs = 0;
  cpuMs = 0;
  readonly #source: WorkSource;
  readonly #run: number;
  readonly #schedstatFile: string | undefined;
  readonly #since = performance.now();
  #reading: number | undefined;

  /** `procFolder` is where Linux describes the worker's thread. */
  constructor(source: WorkSource, run: number, procFolder: string | undefined) {
    this.#source = source;
    this.#run = run;
    this.#schedstatFile = procFolder && process.platform === 'linux' ? `${procFolder}/schedstat` : undefined;
    this.#reading = this.#read();
    source.emit({ type: 'running', run });
  }

  /** Reports the turn's processor time, if that is due. Wall time stands in for what cannot be measured. */
  measure(): void {
    const wallMs = performance.now() - this.#since - pausedMsSince(this.#since);
    const passedMs = wallMs - this.wallMs;
    if (passedMs < MEASURE_EVERY_MS) return;
    const earlier = this.#reading;
    this.#reading = this.#read();
    this.cpuMs += this.#reading === undefined || earlier === undefined ? passedMs : this.#reading - earlier;
    this.wallMs = wallMs;
    this.#source.emit({ type: 'running', run: this.#run, usedMs: this.cpuMs });
  }

  #read(): number | undefined {
    if (this.#schedstatFile === undefined) return undefined;
    try {
      return processorMsIn(readFileSync(this.#schedstatFile, 'latin1'));
    } catch {
      // The worker has just ended, or the application has no file descriptor free.
      return undefined;
    }
  }
}
