/**
 * Answers a run from a recording. The code that was recorded gets the very same turns. Other code gets the
 * answers to whichever of the same questions it asks, in the recorded order, and its own timers in between.
 * @module
 */
import Denque from 'denque';
import TinyQueue from 'tinyqueue';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import { getsNoAnswer } from '../../../shared/internal-requests.js';
import type { Recording } from './recording.js';
import type { Delivery, Fault, GrantEvent, GrantRequest } from '../../../shared/worker-messages.js';
import type { AnswerSource } from '../../core/call/offline-peer.js';

/** A recorded delivery, with its turn and its place among all. */
interface Step {
  delivery: Delivery;
  turn: number;
  order: number;
}

type Recorded = Pick<Recording, 'now' | 'turns' | 'grantCalls'> & {
  /** Without it, every timer is taken for a recorded one. */
  timers?: number[];
};

function keyOf({ name, input }: GrantRequest): string {
  return `${name}\n${input}`;
}

export class RecordedAnswers implements AnswerSource {
  /** The first question that the recording does not hold. */
  unrecorded: GrantRequest | undefined;
  /** The first that it holds with no answer, since the call ended first. */
  unanswered: GrantRequest | undefined;
  readonly #questions = new Map<string, Denque<number>>();
  readonly #answers = new Map<number, Step>();
  readonly #wakings = new Denque<Step>();
  /** Answers to what the run has asked. */
  readonly #due = new TinyQueue<Step>([], (first, second) => first.order - second.order);
  readonly #recordedTimers: ReadonlySet<number> | undefined;
  #now: number;
  #clockStep = 0;
  /** What the run's own timers may still add to its clock. */
  #waitLeftMs: number;

  constructor({ now, turns, grantCalls, timers }: Recorded, timeoutMs: number) {
    for (const [grant, call] of grantCalls.entries()) {
      const key = keyOf(call);
      if (!this.#questions.has(key)) this.#questions.set(key, new Denque());
      this.#questions.get(key)!.push(grant);
    }
    const steps = turns.flatMap((deliveries, turn) => deliveries.map((delivery) => ({ delivery, turn })));
    for (const [order, { delivery, turn }] of steps.entries()) {
      if (delivery.kind === 'timer') this.#wakings.push({ delivery, turn, order });
      else this.#answers.set(delivery.grant, { delivery, turn, order });
    }
    this.#recordedTimers = timers && new Set(timers);
    this.#now = now;
    this.#waitLeftMs = timeoutMs;
  }

  asked({ grant, name, input }: GrantEvent): void {
    if (getsNoAnswer(name)) return;
    const recorded = this.#questions.get(keyOf({ name, input }))?.shift();
    const step = recorded === undefined ? undefined : this.#answers.get(recorded);
    if (step) this.#due.push({ ...step, delivery: { ...step.delivery, grant } as Delivery });
    else if (recorded === undefined) this.unrecorded ??= { name, input };
    else this.unanswered ??= { name, input };
  }

  next(timerAt: number | undefined): Delivery[] | Fault | undefined {
    if (this.unrecorded) return undefined;
    const first = this.#firstStep(timerAt);
    const isOwnTimer = timerAt !== undefined && this.#recordedTimers?.has(timerAt) === false;
    if (first && !(isOwnTimer && timerAt <= first.delivery.now)) return this.#takeTurn(first.turn);
    if (timerAt === undefined) return undefined;
    this.#waitLeftMs -= Math.max(0, timerAt - this.#now);
    return this.#waitLeftMs < 0 ? OUT_OF_TIME : [this.#timed({ kind: 'timer', now: timerAt })];
  }

  /** Passes over recorded wakings that would wake nothing. */
  #firstStep(timerAt: number | undefined): Step | undefined {
    const answer = this.#due.peek();
    for (let waking = this.#wakings.peekFront(); waking; waking = this.#wakings.peekFront()) {
      if (answer && answer.turn <= waking.turn) break;
      if (timerAt !== undefined && timerAt <= waking.delivery.now) return waking;
      this.#wakings.shift();
    }
    return answer;
  }

  #takeTurn(turn: number): Delivery[] {
    const steps: Step[] = [];
    while (this.#due.peek()?.turn === turn) steps.push(this.#due.pop()!);
    while (this.#wakings.peekFront()?.turn === turn) steps.push(this.#wakings.shift()!);
    return steps
      .sort((first, second) => first.order - second.order)
      .map(({ delivery }) => this.#timed(delivery));
  }

  #timed(delivery: Delivery): Delivery {
    this.#now = Math.max(this.#now, delivery.now);
    this.#clockStep = Math.max(this.#clockStep, delivery.clockStep ?? 0);
    return { ...delivery, now: this.#now, clockStep: this.#clockStep };
  }
}
