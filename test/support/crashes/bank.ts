/**
 * The outside record of effects, and the judge of them. It lives in the parent, where no kill reaches it.
 * @module
 */
import { isDeepStrictEqual } from 'node:util';
import type { Job, JobAnswer, PendingUse } from 'peerward/jobs';

export const STEPS = ['reserve', 'price', 'notify', 'approval', 'remind', 'pay'];
const IDEMPOTENT_STEP = 'price';
const LOGS = ['began', 'approved', 'paid'];

export interface EffectRequest {
  job: string;
  step: string;
  nonce: string;
  useId: string;
  proceeding?: boolean;
}

export class Bank {
  /** Every violation so far. */
  readonly faults: string[] = [];
  readonly counts = { effects: 0, idempotentRepeats: 0, foundDone: 0, foundNotDone: 0, lateUses: 0 };
  /** By job: its nonce, and a ticket for each step that has had its effect. */
  readonly #accounts = new Map();
  /** By `useId`: the uses whose grant has run. */
  readonly #uses = new Map();
  /** By `useId`: how each unknown use was settled. */
  readonly #settlements = new Map();

  knows(job: string): boolean {
    return this.#accounts.has(job);
  }

  /** Gives the effect's ticket, or null if the use was voided. */
  perform({ job, step, nonce, useId, proceeding }: EffectRequest): number | null {
    const account = this.#accounts.get(job) ?? { nonce, tickets: {} };
    this.#accounts.set(job, account);
    if (nonce !== account.nonce) this.faults.push(`${job}: its random numbers changed`);

    const earlier = this.#uses.get(useId);
    if (earlier) {
      if (earlier.job !== job || earlier.step !== step)
        this.faults.push(`${job}: ${step} has another's useId`);
      else if (step !== IDEMPOTENT_STEP) this.faults.push(`${job}: ${step} was repeated`);
      else this.counts.idempotentRepeats++;
      return earlier.ticket;
    }

    const settlement = this.#settlements.get(useId);
    if (Boolean(proceeding) !== Boolean(settlement?.proceed)) {
      this.faults.push(`${job}: ${step} ran with proceeding: ${proceeding}`);
    }
    const isVoid = settlement?.value === null;
    const ticket = isVoid ? null : ++this.counts.effects;
    this.#uses.set(useId, { job, step, ticket });
    if (isVoid) this.counts.lateUses++;
    else if (account.tickets[step]) this.faults.push(`${job}: ${step} was repeated with a new useId`);
    else account.tickets[step] = ticket;
    return ticket;
  }

  /**
   * The answer to a pending use. An unknown use that is not on record may proceed only if its process is dead. A paused
   * process could still start it, so otherwise it is voided.
   */
  answerFor({ useId, input, reason, details }: PendingUse, isFormerOwnerDead: boolean): JobAnswer {
    const { job, step } = input as EffectRequest;
    const use = this.#uses.get(useId);
    if (reason === 'asked') {
      const { ticket } = details as { ticket: number };
      if (!use || ticket !== use.ticket) this.faults.push(`${job}: ${step} shows wrong details`);
      return { value: ticket };
    }
    if (step === IDEMPOTENT_STEP) this.faults.push(`${job}: an idempotent use became unknown`);
    if (!this.#settlements.has(useId)) {
      const whenNotDone = isFormerOwnerDead ? { proceed: true } : { value: null };
      this.#settlements.set(useId, use ? { value: use.ticket } : whenNotDone);
      this.counts[use ? 'foundDone' : 'foundNotDone']++;
    }
    return this.#settlements.get(useId);
  }

  checkFinished({ id, status, value, error, logs, receipt }: Job): void {
    if (status !== 'succeeded') return void this.faults.push(`${id}: ${status} with ${error?.message}`);
    const account = this.#accounts.get(id);
    if (!STEPS.every((step) => account?.tickets[step])) this.faults.push(`${id}: an effect is missing`);
    if (!isDeepStrictEqual(value, account)) this.faults.push(`${id}: wrong result ${JSON.stringify(value)}`);
    const lines = logs.map(({ message }) => message);
    if (!isDeepStrictEqual(lines, LOGS)) this.faults.push(`${id}: wrong logs ${JSON.stringify(lines)}`);
    if (!receipt?.id) this.faults.push(`${id}: no receipt`);
  }
}
