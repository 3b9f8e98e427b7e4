/**
 * One of zlib's engines, as the guest sees it. The worker only caches the engine itself. The truth is the list of
 * steps here, which is played again whenever the worker has dropped the engine, or the run has moved to another.
 * @module
 */
import { scope } from '../web-idl/neighbours.js';
import { STEP_HEADER_BYTES, type CodecKind, type CodecSettings } from './steps.js';

type Step = [bridged: string, ...inputs: unknown[]];

export interface StepResult {
  takenBytes: number;
  hasMoreOutput: boolean;
  output: Uint8Array;
}

let lastId = 0;

export class RemoteEngine {
  readonly #id = ++lastId;
  #steps: Step[] = [];

  /** Throws Node's error for a bad setting. */
  constructor(kind: CodecKind, settings: CodecSettings, dictionary: Uint8Array | undefined) {
    this.#take(['codec.open', kind, settings, ...(dictionary ? [dictionary] : [])]);
  }

  /** `input` must not change afterwards. */
  process(input: Uint8Array, flush: number): StepResult {
    const answer = this.#take(['codec.process', input, flush]) as Uint8Array;
    return {
      takenBytes: new DataView(answer.buffer, answer.byteOffset).getUint32(0),
      hasMoreOutput: answer[STEP_HEADER_BYTES - 1] === 1,
      output: answer.subarray(STEP_HEADER_BYTES),
    };
  }

  setLevel(level: number, strategy: number): void {
    this.#take(['codec.setLevel', level, strategy]);
  }

  close(): void {
    if (this.#steps.length > 0) scope.callWorker('codec.close', this.#id);
    this.#steps = [];
  }

  /** Gives `null` if the worker has no engine that is at this position. */
  #send([bridged, ...inputs]: Step, position: number): unknown {
    return scope.callWorker(bridged, this.#id, position, ...inputs);
  }

  #take(step: Step): unknown {
    let answer = this.#send(step, this.#steps.length);
    if (answer === null) {
      this.#steps.forEach((earlier, position) => this.#send(earlier, position));
      answer = this.#send(step, this.#steps.length);
    }
    this.#steps.push(step);
    return answer;
  }
}
