/**
 * Passes a remote host's commands for one run to one of this worker's own pools, and the pool's events back.
 * The run's state machine is on its host. Ids here are local, since many hosts share a pool.
 * @module
 */
import { isClosing, type Command, type RunEvent } from '../../../../shared/worker-messages.js';
import type { Dispatcher, Scheduled } from '../../../core/scheduling/dispatcher.js';
import type { Lane } from '../../../core/seams/pool.js';

/** A host hears of a long turn's processor time in steps of this much, for the receipt of a call that it ends. */
const REPORT_EVERY_MS = 50;

export class Relay implements Scheduled {
  readonly id: number;
  readonly peerId: number;
  readonly isUrgent: boolean;
  lane: Lane | undefined;
  isQueued = false;
  #hasEnded = false;
  #reportedMs = 0;
  readonly #dispatcher: Dispatcher;
  readonly #onEvent: (event: RunEvent) => void;

  constructor(
    public command: Command,
    dispatcher: Dispatcher,
    onEvent: (event: RunEvent) => void,
  ) {
    this.id = command.run;
    this.peerId = command.peer;
    this.isUrgent = command.type !== 'call' || command.isUrgent;
    this.#dispatcher = dispatcher;
    this.#onEvent = onEvent;
  }

  /** Queues its latest command. */
  enqueue(isFirstInLine = false): void {
    this.isQueued = !this.#hasEnded;
    if (this.isQueued) this.#dispatcher.enqueue(this, isFirstInLine);
  }

  dispatch(lane: Lane): void {
    this.lane = lane;
    this.isQueued = false;
  }

  putBack(): void {
    if (this.command.type !== 'resume') this.lane = undefined;
    this.enqueue(true);
  }

  handle(event: RunEvent): void {
    if (event.type === 'running') {
      if (event.usedMs !== undefined && event.usedMs < this.#reportedMs + REPORT_EVERY_MS) return;
      this.#reportedMs = event.usedMs ?? 0;
    }
    if (isClosing(event) && event.type !== 'waiting') this.#end();
    this.#onEvent(event);
  }

  cancel(): void {
    this.#end();
    this.lane?.cancel(this.id);
  }

  #end(): void {
    this.#hasEnded = true;
    this.isQueued = false;
    this.#dispatcher.release(this);
  }
}
