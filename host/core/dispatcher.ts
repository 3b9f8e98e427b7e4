/**
 * The host's side of one pool: its queue, and the runs that events belong to.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import {
  isClosing,
  LONG_TURN_MS,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../shared/worker-messages.js';
import type { Lane, Origin, Pool, RemoteWorkSource } from './pool.js';
import { FairQueue } from './queue.js';
import type { Run } from './run.js';

export class Dispatcher implements RemoteWorkSource {
  readonly #queue = new FairQueue<Run>();
  readonly #runs = new Map<number, Run>();
  readonly #specs = new Map<number, PeerSpec>();

  constructor(readonly pool: Pool) {
    pool.open(this);
  }

  get hasWork(): boolean {
    return this.#runs.size > 0 && !this.#queue.isEmpty;
  }

  addPeer(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  removePeer(peer: number): void {
    this.#specs.delete(peer);
    this.#queue.forget(peer);
    this.pool.forget(peer);
  }

  /** Queues a run for its next turn. */
  enqueue(run: Run): void {
    this.#runs.set(run.id, run);
    this.#queue.push(run);
    this.pool.wake(run.peerId);
  }

  release(run: Run): void {
    this.#runs.delete(run.id);
  }

  /** Notes that a peer has held a worker for `ms`. */
  noteTurn(peer: number, ms: number): void {
    if (ms >= LONG_TURN_MS) this.#queue.standBack(peer, ms);
  }

  take(lane: Lane): Command | undefined {
    for (let run = this.#queue.take(lane); run; run = this.#queue.take(lane)) {
      const command = run.dispatch(lane);
      if (command) return command;
    }
    return undefined;
  }

  putBack(commands: readonly Command[]): void {
    for (const command of commands.toReversed()) {
      const run = this.#runs.get(command.run);
      if (!run) continue;
      run.undispatch();
      this.#requeue(run);
    }
  }

  /** Events of a run that has ended are dropped here, so nothing that it started has any effect. */
  emit(event: RunEvent): boolean {
    const run = this.#runs.get(event.run);
    if (!run) return false;
    if (isClosing(event)) this.noteTurn(run.peerId, event.cpuMs);
    run.handle(event);
    return !run.hasEnded;
  }

  originOf(run: number): Origin {
    return this.#runs.get(run)!.peer;
  }

  restart(id: number, fate?: string): void {
    const run = this.#runs.get(id);
    if (run?.restart(fate)) this.#requeue(run);
  }

  refuse(run: number, error: PeerwardError): void {
    this.#runs.get(run)?.fail(error);
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }

  #requeue(run: Run): void {
    this.#queue.unshift(run);
    this.pool.wake(run.peerId);
  }
}
