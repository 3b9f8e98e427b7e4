/**
 * What has arrived for a run and not yet been taken by a turn: grants' answers and its timer, in order.
 * Each arrival moves the peer's clock by the time that has really passed, whatever is done to the system clock.
 * @module
 */
import {
  deliveryLength,
  type Arrival,
  type ArrivalTime,
  type Delivery,
} from '../../../../shared/worker-messages.js';
import type { Now, Past } from './events.js';
import { ENTRY_LENGTH } from './run-log.js';

/** Answers for one turn, in characters. Any number may arrive at once, and a command has to fit in a message. */
const MAX_TURN_LENGTH = 8 * 1024 * 1024;

/** Splits deliveries into the fewest turns. */
export function intoTurns(deliveries: Delivery[]): Delivery[][] {
  const turns: Delivery[][] = [];
  let length = Infinity;
  for (const delivery of deliveries) {
    const ownLength = ENTRY_LENGTH + deliveryLength(delivery);
    if ((length += ownLength) > MAX_TURN_LENGTH) {
      turns.push([]);
      length = ownLength;
    }
    turns.at(-1)?.push(delivery);
  }
  return turns;
}

export class Inbox {
  /** The peer's clock as of its last turn. */
  peerNow: number;
  readonly #startedAt: Now;
  /** They stay here until a turn has taken them, since a command may be put back, and a worker may be lost. */
  readonly #queued: Delivery[] = [];
  #sentCount = 0;
  /** It never shrinks, so `Date` never goes back within a run. */
  #clockStep = 0;

  constructor(startedAt: Now) {
    this.#startedAt = startedAt;
    this.peerNow = startedAt.unixMs;
  }

  /** For a stored run. Its clock jumps to the present, unless that would be a jump back. */
  static restore({ start, deliveries, takenCount = 0 }: Past, now: Now): Inbox {
    const { now: lastNow, clockStep = 0 }: ArrivalTime = deliveries.at(-1) ?? start;
    const inbox = new Inbox({ ...now, unixMs: Math.max(lastNow, now.unixMs - clockStep) });
    inbox.#clockStep = clockStep;
    inbox.peerNow = (deliveries[takenCount - 1] ?? start).now;
    inbox.addTimed(deliveries.slice(takenCount));
    return inbox;
  }

  /** What the peer's clock would read if something arrived now. */
  clockAt(monotonicMs: number): number {
    return this.#startedAt.unixMs + Math.floor(monotonicMs - this.#startedAt.monotonicMs);
  }

  get isEmpty(): boolean {
    return this.#queued.length === 0;
  }

  get hasUnsent(): boolean {
    return this.#queued.length > this.#sentCount;
  }

  add(arrival: Arrival, { monotonicMs, unixMs }: Now, timeLeftMs: number, notBefore = 0): Delivery {
    const now = Math.max(this.#queued.at(-1)?.now ?? this.peerNow, notBefore, this.clockAt(monotonicMs));
    const clockStep = (this.#clockStep = Math.max(this.#clockStep, unixMs - now));
    const deadline = now + Math.max(0, Math.floor(timeLeftMs));
    // A spread here would take a tenth of the host's time for each use of a grant.
    const delivery = Object.assign({ now, clockStep, deadline }, arrival);
    this.#queued.push(delivery);
    return delivery;
  }

  /** For deliveries that have their times already. */
  addTimed(deliveries: Delivery[]): void {
    for (const delivery of deliveries) this.#queued.push(delivery);
  }

  /** The deliveries for the next turn: the first, and as many more as fit. */
  send(): Delivery[] {
    let length = 0;
    const firstLeft = this.#queued.findIndex((each) => (length += deliveryLength(each)) > MAX_TURN_LENGTH);
    this.#sentCount = firstLeft === -1 ? this.#queued.length : Math.max(1, firstLeft);
    return this.#queued.slice(0, this.#sentCount);
  }

  /** Removes and returns those that were sent, once their turn has closed. */
  confirm(): Delivery[] {
    const taken = this.#queued.splice(0, this.#sentCount);
    this.#sentCount = 0;
    this.peerNow = taken.at(-1)?.now ?? this.peerNow;
    return taken;
  }
}
