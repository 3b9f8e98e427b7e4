/**
 * Notices when the whole process has been paused, so that no run is charged for it.
 *
 * While there are runs, a timer ticks. If a tick is very late and the event loop was waiting for events meanwhile, the
 * process was paused. If the loop was running code, the application may only have blocked it, so the delay counts as a
 * pause only when `SIGCONT` follows.
 * @module
 */
import { performance } from 'node:perf_hooks';
import { clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from 'node:timers';
import { millisecondsOf, MIN_PAUSE_MS } from '../../../shared/processor-time.js';

const TICK_MS = 50;

/** Any thread may take a signal, and on a busy machine that thread may then have to wait this long for a core. */
const SIGNAL_WAIT_MS = 100;

/** Older pauses are forgotten, and so are charged to a wait that spans them all. */
const MAX_PAUSES = 1024;

/** On the monotonic clock. */
interface Pause {
  from: number;
  to: number;
}

const pauses: Pause[] = [];
let ticker: NodeJS.Timeout | undefined;
let isWanted = false;
let timerCount = 0;
let tickedAt = 0;
let idleMsAtTick = 0;
let cpuMsAtTick = 0;
let continuedAt = -Infinity;
/** Present while it is not known whether the latest delay was a pause. */
let postponed: (() => void)[] | undefined;

function noteContinued(): void {
  continuedAt = performance.now();
}

function noteTick(now: number): void {
  tickedAt = now;
  idleMsAtTick = performance.nodeTiming.idleTime;
  cpuMsAtTick = millisecondsOf(process.cpuUsage());
}

function record(pause: Pause): void {
  if (pauses.push(pause) > MAX_PAUSES) pauses.shift();
  pauses.sort((first, second) => first.to - second.to);
}

/** Records `delay` as a pause if `SIGCONT` has come by the loop's next poll, or comes before `until`. */
function awaitSignal(delay: Pause, until: number): void {
  const waiting = (postponed ??= []);
  function decide(): void {
    if (continuedAt >= delay.from) record(delay);
    else if (performance.now() < until) return void setTimeout(decide, 1);
    if (postponed === waiting) postponed = undefined;
    for (const work of waiting.splice(0)) work();
  }
  // One immediate could run before the next poll.
  setImmediate(() => setImmediate(decide));
}

/** After a pause, any callback may run before the tick does. So each question about pauses begins here. */
function lookForPause(now = performance.now()): void {
  const dueAt = tickedAt + TICK_MS;
  if (!ticker || now - dueAt < MIN_PAUSE_MS) return;
  const oversleptMs = performance.nodeTiming.idleTime - idleMsAtTick - TICK_MS;
  const wasWorking = millisecondsOf(process.cpuUsage()) - cpuMsAtTick > (now - dueAt) / 2;
  noteTick(now);
  // A delay may have both parts: on a busy machine, the loop can oversleep and then be paused as it runs.
  const to = oversleptMs >= MIN_PAUSE_MS ? now - oversleptMs : now;
  if (to < now) record({ from: to, to: now });
  if (to - dueAt >= MIN_PAUSE_MS) awaitSignal({ from: dueAt, to }, wasWorking ? now : now + SIGNAL_WAIT_MS);
}

function tick(): void {
  const now = performance.now();
  lookForPause(now);
  noteTick(now);
  if (!isWanted && timerCount === 0 && !postponed) {
    clearInterval(ticker);
    ticker = undefined;
    process.off('SIGCONT', noteContinued);
  }
  isWanted = false;
}

/** Pauses are noticed for a short while after this, and for as long as an `UnpausedTimer` is set. */
export function watchForPauses(): void {
  isWanted = true;
  if (ticker) return;
  noteTick(performance.now());
  ticker = setInterval(tick, TICK_MS).unref();
  process.on('SIGCONT', noteContinued);
}

/** False for a moment after a long delay, while `pausedMsSince` may yet grow. */
export function arePausesKnown(): boolean {
  watchForPauses();
  lookForPause();
  return postponed === undefined;
}

/** Does `work` at once, or in its order as soon as `arePausesKnown`. */
export function whenPausesAreKnown(work: () => void): void {
  if (arePausesKnown()) work();
  else postponed?.push(work);
}

/** For how long the process has been paused since a reading of `performance.now()`. */
export function pausedMsSince(since: number): number {
  lookForPause();
  let total = 0;
  for (let index = pauses.length - 1; index >= 0; index--) {
    const { from, to } = pauses[index] as Pause;
    if (to <= since) break;
    total += to - Math.max(from, since);
  }
  return total;
}

/**
 * A timeout that does not count pauses. It fires after the event loop's next poll: if the application was busy, an
 * answer that came in time is still unread.
 */
export class UnpausedTimer {
  readonly #setAt = performance.now();
  readonly #ms: number;
  readonly #fire: () => void;
  readonly #latestAt: number;
  #timeout: NodeJS.Timeout | undefined;

  /** No pause puts it off past `latestAt`, on the monotonic clock. */
  constructor(ms: number, fire: () => void, latestAt = Infinity) {
    this.#ms = ms;
    this.#fire = fire;
    this.#latestAt = latestAt;
    timerCount++;
    watchForPauses();
    this.#set(ms);
  }

  clear(): void {
    if (!this.#timeout) return;
    clearTimeout(this.#timeout);
    this.#timeout = undefined;
    timerCount--;
  }

  #set(ms: number): void {
    const checkSoon = (): void => void setImmediate(whenPausesAreKnown, () => this.#check());
    this.#timeout = setTimeout(checkSoon, Math.max(0, Math.ceil(ms)));
  }

  #check(): void {
    if (!this.#timeout) return;
    const dueAt = Math.min(this.#setAt + this.#ms + pausedMsSince(this.#setAt), this.#latestAt);
    const leftMs = dueAt - performance.now();
    if (leftMs > 0) return this.#set(leftMs);
    this.clear();
    this.#fire();
  }
}
