/**
 * What has arrived for a run, in order: grants' answers and its timer. Each arrival moves the peer's clock.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import { deliveryLength, type Delivery } from '../../shared/worker-messages.js';

type Untimed<Kind> = Kind extends Delivery ? Omit<Kind, 'now'> : never;

/** A delivery before the host has put its time on it. */
export type Arrival = Untimed<Delivery>;

/** Answers for one turn, in characters. Any number may arrive at once, and a command has to fit in a message. */
const MAX_TURN_LENGTH = 8 * 1024 * 1024;

export class Deliveries {
  readonly #onArrival: () => void;
  /** They stay here until a turn has taken them, since a command may be put back. */
  #queued: Delivery[] = [];
  #sentCount = 0;
  /** The peer's clock as of its last turn. */
  #peerNow: number;
  #timer: { dueAt: number; handle: NodeJS.Timeout } | undefined;

  constructor(startNow: number, onArrival: () => void) {
    this.#peerNow = startNow;
    this.#onArrival = onArrival;
  }

  get isEmpty(): boolean {
    return this.#queued.length === 0;
  }

  add(arrival: Arrival, notBefore = 0): void {
    const now = Math.max(this.#queued.at(-1)?.now ?? this.#peerNow, notBefore, Date.now());
    this.#queued.push({ ...arrival, now });
    this.#onArrival();
  }

  /** Sees that the run gets another turn. Any unsent delivery does that, so a worker cannot pile these up. */
  wake(): void {
    if (this.#queued.length === this.#sentCount) this.add({ kind: 'timer' });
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
    this.#peerNow = taken.at(-1)?.now ?? this.#peerNow;
    return taken;
  }

  /** Follows the peer's next timer, unless that is further off than `withinMs` and so can never fire. */
  setTimer(dueAt: number | undefined, withinMs: number): void {
    if (dueAt === this.#timer?.dueAt) return;
    this.#clearTimer();
    if (dueAt === undefined || !(dueAt - this.#peerNow <= withinMs)) return;
    const fire = (): void => {
      this.#timer = undefined;
      this.add({ kind: 'timer' }, dueAt);
    };
    this.#timer = { dueAt, handle: setTimeout(fire, Math.max(0, dueAt - this.#peerNow)) };
  }

  clear(): void {
    this.#clearTimer();
    this.#queued = [];
  }

  #clearTimer(): void {
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
  }
}
