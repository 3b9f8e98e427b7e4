/**
 * The log of a run: all that came to it from outside after its start, in order, and the grant requests that it made.
 * The peer's state follows from its bundle, its start and this log. So another worker can rebuild the run from it,
 * and a recording is this log in a file.
 * @module
 */
import { deliveryLength, type Delivery, type GrantRequest } from '../../../../shared/worker-messages.js';

/** Counted for each entry beside its text. */
export const ENTRY_LENGTH = 64;

/** Room for logs, in characters. */
export interface LogRoom {
  /** For one run. */
  readonly maxLength: number;
  /** What is left for all the runs that share it. Each takes from it, and gives back when it ends. */
  readonly shared?: { freeLength: number };
}

/** For a run whose log is bounded in some other way. */
export const UNBOUNDED_LOG: LogRoom = { maxLength: Infinity };

export class RunLog {
  requests: GrantRequest[] = [];
  /** The deliveries of each turn after the first. */
  turns: Delivery[][] = [];
  /** Each time at which the peer asked to be woken. */
  timers = new Set<number>();
  length = 0;
  /** False once it has outgrown its room. It is then empty, and keeps nothing more. */
  isWhole = true;
  readonly #room: LogRoom;

  constructor(room: LogRoom) {
    this.#room = room;
  }

  addRequest({ name, input }: GrantRequest): void {
    if (this.#fits(input.length)) this.requests.push({ name, input });
  }

  addTurn(deliveries: Delivery[]): void {
    if (deliveries.every((delivery) => this.#fits(deliveryLength(delivery)))) this.turns.push(deliveries);
  }

  addTimer(dueAt: number): void {
    if (!this.timers.has(dueAt) && this.#fits(0)) this.timers.add(dueAt);
  }

  /** Gives its room back to the other runs. */
  release(): void {
    if (this.#room.shared) this.#room.shared.freeLength += this.length;
  }

  #fits(textLength: number): boolean {
    const { maxLength, shared } = this.#room;
    const length = ENTRY_LENGTH + textLength;
    if (this.isWhole && length <= Math.min(maxLength - this.length, shared?.freeLength ?? Infinity)) {
      this.length += length;
      if (shared) shared.freeLength -= length;
      return true;
    }
    if (this.isWhole) this.#discard();
    return false;
  }

  #discard(): void {
    this.release();
    this.isWhole = false;
    this.length = 0;
    this.requests = [];
    this.turns = [];
    this.timers = new Set();
  }
}
