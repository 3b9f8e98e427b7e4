/**
 * The first run of a module's top level. What it depended on is recorded in the peer's spec, so that any
 * worker can later arrive at the same snapshot without the host.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { locationOf } from '../../support/source-location.js';
import type { Command, Delivery, Fault } from '../../../shared/worker-messages.js';
import type { StartTime } from './deliveries.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { TimeLimits } from './run-clock.js';
import { brokenWorker, Run, type FinalEvent } from './driver.js';
import { errorFor, withLocationOf } from './thrown.js';

/** Of the list of a module's operations and their grants, in characters. The host reads it in one go. */
const MAX_LIST_LENGTH = BYTES_PER_MB;

class TopLevel extends Run {
  readonly isUrgent = true;
  readonly #resolve: (operations: unknown[]) => void;
  protected readonly rejected: (error: PeerwardError) => void;

  constructor(
    peer: LoadedPeer,
    limits: TimeLimits,
    resolve: (operations: unknown[]) => void,
    reject: (error: PeerwardError) => void,
  ) {
    super(peer, limits);
    this.#resolve = resolve;
    this.rejected = reject;
  }

  begin(): void {
    try {
      this.reserve(this.peer.spec.code.length);
      this.enqueue();
    } catch (error) {
      this.fail(error as PeerwardError);
    }
  }

  protected startCommand(start: StartTime, budgetMs: number): Command {
    const { spec } = this.peer;
    spec.topLevel.now = start.unixMs;
    this.peer.loadedAt = start.monotonicMs;
    return { type: 'load', run: this.id, peer: spec.id, budgetMs, spec };
  }

  protected useGrant(): never {
    throw brokenWorker('asked for a grant at the top level');
  }

  protected override rewind(): void {
    this.peer.spec.topLevel.deliveries = [];
  }

  protected override delivered(deliveries: Delivery[]): void {
    for (const delivery of deliveries) this.peer.spec.topLevel.deliveries.push(delivery);
  }

  protected finish(event: FinalEvent): undefined {
    if (event.type === 'failed') throw this.#errorFor(event.fault);
    if (event.type !== 'loaded') throw brokenWorker('answered out of turn');
    if (!this.peer.spec.describes && event.operations.length > MAX_LIST_LENGTH) {
      const problem = "the names of the module's functions and their grants take more than 1 MiB";
      throw new PeerwardError('ERR_LOAD', `${problem}; export fewer`);
    }
    const operations: unknown = JSON.parse(event.operations);
    this.peer.spec.topLevel.cpuMs = this.clock.cpuMs;
    this.end();
    this.#resolve(Array.isArray(operations) ? operations : []);
  }

  #errorFor(fault: Fault): PeerwardError {
    const { mapStack, redactor } = this.peer;
    const error = errorFor(fault, { mapStack, redactor, clock: this.clock });
    if (error.code !== 'ERR_THROWN') return error;
    const location = locationOf(error);
    const place = location ? `${location.file}:${location.line}:${location.column}` : 'the top level';
    const { cause } = error;
    return withLocationOf(new PeerwardError('ERR_LOAD', `${place}: ${error.message}`, { cause }), cause);
  }
}

/** Resolves to what the sandbox says of the peer's operations, unchecked. */
export function runTopLevel(peer: LoadedPeer, limits: TimeLimits): Promise<unknown[]> {
  return new Promise((resolve, reject) => new TopLevel(peer, limits, resolve, reject).begin());
}
