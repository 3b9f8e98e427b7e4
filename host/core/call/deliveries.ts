/**
 * What has arrived for a run, in order: grants' answers and its timer. Each arrival moves the peer's clock,
 * by the time that has really passed, whatever is done to the system clock.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import { deliveryLength, type Arrival, type Delivery } from '../../../shared/worker-messages.js';

/** When a run's first turn was dispatched, by the system clock and by `performance.now()`. */
export interface StartTime {
  unixMs: number;
  monotonicMs: number;
}

export interface Receiver {
  /** How long the run may go on from this moment. */
  timeLeftMs(): number;
  arrived(): void;
}

/** Answers for one turn, in characters. Any number may arrive at once, and a command has to fit in a message. */
const MAX_TURN_LENGTH = 8 * 1024 * 1024;

export class Deliveries {
  readonly #start: StartTime;
  readonly #receiver: Receiver;
  /** They stay here until a turn has taken them, since a command may be put back. */
  #queued: Delivery[] = [];
  #sentCount = 0;
  /** The peer's clock as of its last turn. */
  #peerNow: number;
  /** It never shrinks, so `Date` never goes back within a run. */
  #clockStep = 0;
  #timer: { dueAt: number; handle: NodeJS.Timeout } | undefined;

  constructor(start: StartTime, receiver: Receiver) {
    this.#start = start;
    this.#peerNow = start.unixMs;
    this.#receiver = receiver;
  }

  get isEmpty(): boolean {
    return this.#queued.length === 0;
  }

  add(arrival: Arrival, notBefore = 0): void {
    const { unixMs, monotonicMs } = this.#start;
    const elapsedMs = Math.floor(performance.now() - monotonicMs);
    const now = Math.max(this.#queued.at(-1)?.now ?? this.#peerNow, notBefore, unixMs + elapsedMs);
    const clockStep = (this.#clockStep = Math.max(this.#clockStep, Date.now() - now));
    const deadline = now + Math.max(0, Math.floor(this.#receiver.timeLeftMs()));
    this.#queued.push({ ...arrival, now, clockStep, deadline });
    this.#receiver.arrived();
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
