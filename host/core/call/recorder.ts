/**
 * Gathers a call's recording while it runs.
 * @module
 */
import type { LogEntry, Receipt } from '../../../shared/receipt.js';
import {
  MAX_RECORDED_LENGTH,
  THREAD_ENGINE,
  type Conduct,
  type GrantCall,
  type Recording,
} from '../../receipts/replay/recording.js';
import type { CallStart, Delivery } from '../../../shared/worker-messages.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { emitWarning } from '../../support/process-warning.js';
import type { TimeLimits } from './run-clock.js';

/** Counted for each entry beside its text. */
const ENTRY_LENGTH = 64;

function lengthOf(delivery: Delivery): number {
  if (delivery.kind === 'timer') return ENTRY_LENGTH;
  return ENTRY_LENGTH + (delivery.kind === 'answer' ? delivery.value : delivery.failure.message).length;
}

export class Recorder {
  ending: Pick<Conduct, 'output' | 'fault'> = {};
  readonly #start: CallStart & { input: string };
  #gathered: { grantCalls: GrantCall[]; turns: Delivery[][]; timers: Set<number> } | undefined;
  #length: number;

  constructor(start: CallStart & { input: string }) {
    this.#start = start;
    this.#length = start.input.length;
    this.#gathered = { grantCalls: [], turns: [], timers: new Set() };
  }

  asked({ name, input }: GrantCall): void {
    this.#gathered?.grantCalls.push({ name, input });
    this.#count(ENTRY_LENGTH + input.length);
  }

  delivered(deliveries: Delivery[]): void {
    this.#gathered?.turns.push(deliveries);
    for (const delivery of deliveries) this.#count(lengthOf(delivery));
  }

  awaitsTimer(dueAt: number): void {
    this.#gathered?.timers.add(dueAt);
  }

  /** Gives nothing, with a warning, if the call passed the limit on a recording's size. */
  finish(peer: LoadedPeer, receipt: Receipt, limits: TimeLimits, logs: LogEntry[]): Recording | undefined {
    for (const { message } of logs) this.#count(ENTRY_LENGTH + message.length);
    const { id, isolation, name, operation, profile, errorCode } = receipt;
    if (!this.#gathered) {
      const problem = `it took in and gave out more than ${MAX_RECORDED_LENGTH} characters`;
      emitWarning(`the call ${id} has no recording: ${problem}`);
      return undefined;
    }
    const { digest, grants, fetchGrant, proved, topLevel } = peer.spec;
    return {
      id,
      engine: isolation === 'thread' ? THREAD_ENGINE : `V8 ${process.versions.v8}`,
      isolation,
      peer: digest,
      name,
      operation,
      profile,
      grants,
      fetchGrant,
      proved,
      limits: { timeoutMs: limits.timeoutMs, cpuMs: limits.cpuMs, ...peer.spec.limits },
      topLevel: { seed: topLevel.seed, now: topLevel.now, deliveries: topLevel.deliveries },
      ...this.#start,
      ...this.#gathered,
      timers: [...this.#gathered.timers],
      logs,
      ...this.ending,
      errorCode,
    };
  }

  #count(length: number): void {
    if ((this.#length += length) > MAX_RECORDED_LENGTH) this.#gathered = undefined;
  }
}
